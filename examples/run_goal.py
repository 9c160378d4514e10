"""Run a goal in the current repository, then say what each turn came to.

python run_goal.py "Fix the failing date test" "pytest -q"
"""

import sys

from midwatch.api import MidwatchError, create_goal


def main(objective: str, check: str) -> int:
    goal = create_goal(objective, checks=[check], max_turns=10)
    ending = goal.run()

    status = goal.status()
    print(f"{status.branch} is {status.state} after {status.usage.turns} turns")
    for receipt in goal.receipts():
        print(f"{receipt.id}: {receipt.note}")
    for question in status.open_questions:
        print(f"{question.id} asks: {question.text}")
    return ending.exit_code


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        sys.exit(main(*sys.argv[1:]))
    except MidwatchError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
