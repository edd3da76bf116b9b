"""Sphinx settings for `make docs`. The source folder is the repository, so relative links work."""

import re
from pathlib import Path

import bayescrowd as bc

project = "bayescrowd"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "docs/api/*.rst"]
exclude_patterns = [".*", "build"]
templates_path = [str(Path(__file__).with_name("templates"))]
myst_heading_anchors = 3
default_role = "literal"

autodoc_typehints = "none"
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_google_docstring = False
napoleon_use_param = False
napoleon_use_rtype = False
autosummary_ignore_module_all = False
autosummary_imported_members = True
# Of all that a model inherits, these are the methods that users call.
autosummary_context = {
    "model_methods": ["paper", "fit", "sample", "priors", "build", "initial_values", "wrap"]
}
# Some file systems cannot hold both `Check` and `check`.
autosummary_filename_map = {
    f"bayescrowd.{name}": f"bayescrowd.{name}-class"
    for name in bc.__all__
    if name != name.lower() and name.lower() in bc.__all__
}

html_title = project
html_show_copyright = False
html_theme_options = {"page_width": "1200px", "sidebar_width": "260px", "body_max_width": "none"}


def adapt_the_readme(app, page, source):
    """Make its table of pages the site's contents, and unlink the folder of notebooks."""
    if page == root_doc:
        rows = re.findall(r"^\| \[(.+?)\]\((\S+)\.md\)", source[0], re.MULTILINE)
        entries = "".join(f"{title} <{path}>\n" for title, path in rows)
        text = source[0].replace("[notebooks](notebooks/)", "notebooks")
        source[0] = f"{text}\n```{{toctree}}\n:hidden:\n\n{entries}```\n"


def keep_the_first_line_whole(app, what, name, thing, options, lines):
    """Napoleon takes the words before a property's first colon for its type, so give it none."""
    if what in ("property", "attribute") and lines and ":" in lines[0]:
        lines[0] = f": {lines[0]}"


def setup(app):
    app.connect("autodoc-process-docstring", keep_the_first_line_whole, priority=400)
    app.connect("source-read", adapt_the_readme)
