"""The people behind Prodigy's sessions, which are named <dataset>-<name> or else by the time."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import pandas as pd

from bayescrowd.errors import Keyword, Message, some
from bayescrowd.io.platforms.export import people_by_file
from bayescrowd.io.table import Table

_UNNAMED = r"(.*-)?\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d|"


def people(table: Table, item: pd.Series) -> pd.Series:
    """Each row's annotator: the session's name, or the file where it has none."""
    session = table["_annotator_id"].where(table["_annotator_id"] != "", table["_session_id"])
    is_unnamed = session.str.fullmatch(_UNNAMED)
    names = _without_datasets(session[~is_unnamed].unique().tolist())
    person = session.map(names).astype("str")
    if is_unnamed.any():
        person = person.mask(is_unnamed, people_by_file(table))
    # A few names under each of several datasets are surely people, whatever they labelled.
    shared = [name for name, sessions in Counter(names.values()).items() if sessions > 1]
    done = pd.DataFrame({"item": item, "person": person, "session": session})
    done = done[is_unnamed | (len(shared) < 2)].drop_duplicates()
    twice = done.duplicated(["item", "person"], keep=False)
    if 2 * twice.sum() > len(done):
        raise table.error(
            Message(
                "The sessions {} label the same tasks, and may be one person or several. Give "
                "{} if each is a person, or {annotator='file'} if each file is.",
                some(done["session"][twice].unique(), 3),
                Keyword("annotator", table.find("_session_id") or "_annotator_id"),
            )
        )
    return person.rename(None)


def _without_datasets(sessions: Sequence[str]) -> dict[str, str]:
    """Each session's person. The dataset is taken off only if there are several."""
    splits = {
        session: [(session[:at], session[at + 1 :]) for at, c in enumerate(session) if c == "-"]
        for session in sessions
    }
    uses = Counter(name for each in splits.values() for _, name in each)
    # Both parts may hold hyphens. The name is the longest ending that another session has too.
    people_in = defaultdict(set)
    for each in filter(None, splits.values()):
        dataset, name = next((split for split in each if uses[split[1]] > 1), each[-1])
        people_in[dataset].add(name)
    datasets = {
        dataset
        for dataset, names in people_in.items()
        if len(names) > 1 or not any(dataset.startswith(f"{other}-") for other in people_in)
    }
    found = {
        session: next((name for dataset, name in each[::-1] if dataset in datasets), session)
        for session, each in splits.items()
    }
    return found if len(set(found.values())) < len(found) else {each: each for each in sessions}
