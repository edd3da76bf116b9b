import pytest

import bayescrowd as bc

STORY = "It was late, and the rain had stopped.\nNobody spoke, since there was nothing to say.\n"
OTHERS = {
    "photo.png": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR",
    "photo.csv": b"\xff\xd8\xff\xe0\0\x10JFIF\0",
    "paper.pdf": b"%PDF-1.4\n%\xe2\xe3\n1 0 obj\n",
    "story.txt": STORY.encode(),
    "story.csv": STORY.encode("utf-16"),
    "letter.txt": f"Dear all,\n\n{STORY}\nBest wishes\n".encode(),
    "line.txt": b"Just one line of words.",
    "chinese.txt": "雨停了。\n没有人说话。\n".encode(),
}


@pytest.mark.parametrize("name", OTHERS)
def test_prose_and_pictures_are_not_tables(tmp_path, name):
    (tmp_path / name).write_bytes(OTHERS[name])
    with pytest.raises(ValueError, match=f"{name}: This is not a table of labels"):
        bc.read(tmp_path / name)


@pytest.mark.parametrize(
    "text", [f'item,annotator,p,q\n"{STORY * 5}",a,x,y\n', "item, annotator, p, q\n1, a, x, y\n"]
)
def test_a_table_that_holds_prose_or_spaces_keeps_its_advice(tmp_path, text):
    (tmp_path / "labels.csv").write_text(text)
    with pytest.raises(ValueError, match="label="):
        bc.read(tmp_path / "labels.csv")
