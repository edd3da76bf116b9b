"""Let the keyboard open rows, headings and tabs, which Panel leaves to the mouse."""

from typing import ClassVar

from panel.io.model import JSCode
from panel.reactive import ReactiveHTML

# The cell's value stays the whole id, for searching and sorting.
ID_BUTTON = JSCode("""(cell) => {
    const table = cell.getTable(), row = cell.getRow(), button = document.createElement("button")
    button.textContent = row.getData()._short
    button.title = cell.getValue()
    button.onfocus = () => { table.focused = button }
    button.onkeydown = (event) => {
        const other = {ArrowDown: row.getNextRow(), ArrowUp: row.getPrevRow()}[event.key]
        if (other === undefined) return
        event.preventDefault()
        if (other) other.getElement().querySelector("button").focus()
    }
    // A running experiment redraws the rows, which would drop the focus.
    const old = table.focused
    if (old?.title === button.title && !old.isLeft) requestAnimationFrame(() => {
        if (document.activeElement === document.body) button.focus({preventScroll: true})
    })
    button.onblur = () => setTimeout(() => { button.isLeft = button.isConnected })
    return button
}""")

HEADING_BUTTON = JSCode("""(cell) =>
    Object.assign(document.createElement("button"), {textContent: cell.getValue()})
""")


class TabKeys(ReactiveHTML):
    """Unseen. Enter and Space open the tab that has the focus."""

    _template = "<span></span>"
    _scripts: ClassVar[dict[str, str]] = {
        "render": """
        document.addEventListener("keydown", (event) => {
            const [focused] = event.composedPath()
            if (!focused.matches(".bk-tab") || !["Enter", " "].includes(event.key)) return
            event.preventDefault()
            focused.click()
        })
        """
    }
