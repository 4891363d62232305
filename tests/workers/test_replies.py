from conformance.workers.replies import Refusal


def test_a_very_long_error_keeps_both_ends_and_says_how_much_is_missing():
    words = Refusal.of({"error": "ValueError: " + "0, " * 5000 + "is too wide"}).words
    assert words.startswith("ValueError: 0, ")
    assert words.endswith("0, is too wide")
    assert f"[{12 + 15_000 + 11 - 4000:,} more characters." in words
    assert Refusal.of({"error": "x" * 4000}).words == "x" * 4000
