from pathlib import Path

import pytest

from bayescrowd.cli.wording import for_command_line

MANY_NUMBERS = "".join(f"{n // 2},a{n % 2},{n}\n" for n in range(50))


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("item,annotator,p,q\n1,a1,x,y\n1,a2,x,y\n", "Choose with --label"),
        ('item,annotator,label\n1,a1,"1,250"\n', "--decimal ',' or --decimal '.'"),
        ("item,annotator,label\n1,a1,1\n1,a2,NA\n", "with --missing, or give --missing ''"),
        ("item,annotator,label\n1,a1,é\n", "--encoding 'cp1252'"),
        (f"item,annotator,label\n{MANY_NUMBERS}", "--scale LOW HIGH, such as 0 49, or --classes"),
    ],
)
def test_the_librarys_errors_name_options(refused, text, advice):
    Path("odd.csv").write_text(text, encoding="cp1252")
    message = refused("aggregate odd.csv -q")
    assert advice in message
    assert "=" not in message


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("Apart with item=['a', 'b]'].", "Apart with --item 'a' --item 'b]'."),
        ("The annotators' own, or header=False's", "The annotators' own, or --no-header's"),
        (
            "It has 'label=', \"it's item=\". Use label=.",
            "It has 'label=', \"it's item=\". Use --label.",
        ),
        ("No file runs/seed=1/a.csv or seed=x.csv", "No file runs/seed=1/a.csv or seed=x.csv"),
        ("seed=1.csv: it is empty", "seed=1.csv: it is empty"),
    ],
)
def test_users_text_is_left_alone(message, expected):
    assert for_command_line(message) == expected
