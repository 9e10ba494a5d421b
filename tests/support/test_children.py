import os
import statistics

import pytest

from azasync import AzasyncError
from azasync.support.children import linked_child, start_helpers
from azasync.support.link import LinkClosedError


async def test_an_error_in_a_helper_is_named_and_not_taken_for_its_death():
    async with start_helpers(1) as helpers:
        with pytest.raises(AzasyncError, match=r"failed: StatisticsError.* in mean .*statistics.py, line"):
            await helpers.call(statistics.mean, [])
        assert await helpers.call(statistics.mean, [1, 3]) == 2
        with pytest.raises(AzasyncError, match="has died"):
            await helpers.call(os._exit, 1)


async def test_any_other_child_prints_its_error_before_it_is_killed(capfd):
    async with linked_child(len) as (link, _):
        with pytest.raises(LinkClosedError):
            await link.receive()
    assert "TypeError: object of type 'Link' has no len()" in capfd.readouterr().err
