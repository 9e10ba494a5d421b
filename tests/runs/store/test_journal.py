from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import azasync


def test_tensorboard_gets_the_rate_the_entropy_and_the_settings():
    azasync.train("tictactoe", iterations=10, settings={"num_workers": 1}, run="run")
    events = EventAccumulator("run").Reload()
    assert 0 < events.Scalars("round/learning_rate")[-1].value <= 2e-3
    assert 0 < events.Scalars("round/policy_entropy")[-1].value < 2.2  # The log of nine moves.
    assert b"search = 'gumbel'" in events.Tensors("settings")[0].tensor_proto.string_val[0]
