"""The scripted agent of `loop demo`, and the project that it works on. It is run as a program."""

import json
import os
from pathlib import Path
from typing import Any

BUGGY = "return sum(int(price * 100) for price in prices)"
WRONG = "return int(sum(prices) * 100)"
RIGHT = "return sum(round(price * 100) for price in prices)"
UNUSED = "\n\ndef total_dollars(prices):\n    return total_cents(prices) / 100\n"
EDITS = {BUGGY: WRONG, WRONG: RIGHT, UNUSED: ""}  # one for each `apply`, in this order
OLD_PRICES = "old_prices.txt"
PROJECT = {
    OLD_PRICES: "tea 19.99\n",
    "shop.py": f"def total_cents(prices):\n    {BUGGY}\n{UNUSED}",
    "test_shop.py": """\
import unittest

from shop import total_cents


class TotalTest(unittest.TestCase):
    def test_whole_dollars(self):
        self.assertEqual(total_cents([2.00, 3.00]), 500)
""",
}
REPRODUCTION = """
    def test_keeps_every_cent(self):
        self.assertEqual(total_cents([19.99]), 1999)
"""


def card(intent: str, file: str, action: str = "logic") -> dict[str, Any]:
    return {"card": {"intent": intent, "actions": [action], "writeSet": [file]}}


def work(step: dict[str, Any]) -> dict[str, Any]:
    shop = Path("shop.py")
    tests = Path("test_shop.py")
    source = shop.read_text()
    match step["node"]:
        case "reproduce" if step["validate"]:
            return card("Show the lost cent in a test", tests.name)
        case "reproduce":
            tests.write_text(tests.read_text() + REPRODUCTION)
            return {"outcome": "pass", "note": "test_keeps_every_cent fails: 19.99 * 100 is just under 1999."}
        case "identify" if RIGHT not in source:
            return {"outcome": "more", **card("Round prices instead of truncating them", shop.name)}
        case "identify" if UNUSED in source:
            return {"outcome": "more", **card("Tidy up the module", shop.name)}
        case "identify" if os.path.exists(OLD_PRICES):
            return {"outcome": "more", **card("Remove the old price list", OLD_PRICES, "delete")}
        case "identify":
            return {"outcome": "done"}
        case "apply" if OLD_PRICES in step["card"]["writeSet"]:
            os.remove(OLD_PRICES)
        case "apply":
            old = next(text for text in EDITS if text in source)
            shop.write_text(source.replace(old, EDITS[old]))
    return {"outcome": "pass"}


if __name__ == "__main__":
    step_file = Path(os.environ["LOOP_STEP_FILE"])
    answer = work(json.loads(step_file.read_text()))
    print(json.dumps(answer))
