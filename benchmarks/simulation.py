"""The capstone's agents on the same simulated calls."""

from collections.abc import Callable
from statistics import mean
from typing import Any

from autograder.testing import solution
from voicekit.simulation import Agent, NaiveAgent, reference_agent, simulate_many

SEEDS = range(5000, 5012)  # none that the reference was tuned on


def main() -> None:
    answers: dict[str, Any] = {}
    exec(solution("lab5-capstone"), answers)
    agents: dict[str, Callable[[], Agent]] = {
        "naive": NaiveAgent,
        "the lesson's": answers["Agent"],
        "reference": reference_agent,
    }
    for name, make in agents.items():
        calls = simulate_many(make, SEEDS)
        done = [call for call in calls if not call.hung_up]
        costs = (f"{fault} {mean(it.costs[fault] for it in done):.1f}" for fault in done[0].costs)
        print(
            f"{name:14} score {mean(call.score for call in calls):4.1f}; {len(done)} of"
            f" {len(calls)} calls completed, which cost: {', '.join(costs)}"
        )


if __name__ == "__main__":
    main()
