"""Chess simulations a second on one core, ours beside other tools': `python bin/bench/against_peers.py`.

The peers are no dependencies of azasync: `pip install jax mctx pgx open-spiel` first. Every search
has 32 simulations, and each tool gets the batch size that suits it best. Linux only.
"""

import os
from importlib import import_module

#: For each module in `peers`, its name, and the batch sizes to try. Two of them cannot batch.
TOOLS = {
    "ours": ("azasync", (16, 64, 256)),
    "with_mctx": ("mctx with pgx", (1, 16, 64, 256)),
    "with_openspiel": ("OpenSpiel's Python MCTS", (1,)),
    "with_python_chess": ("Textbook MCTS on python-chess", (1,)),
}


def main() -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # Before any library counts the cores.
    print("| Tool | Net | Simulations a second | Searches at once |\n|---|---|---|---|")
    for module_name, (tool, sizes) in TOOLS.items():
        module = import_module(f"peers.{module_name}")
        for net in module.NETS:
            speed, size = max((module.speed(net, size), size) for size in sizes)
            print(f"| {tool} | {net} | {speed:,.0f} | {size} |", flush=True)


if __name__ == "__main__":
    main()
