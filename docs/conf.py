"""Sphinx settings for `make docs`. The source folder is the repository, so relative links work."""

import re

import bayescrowd as bc

project = "bayescrowd"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "docs/api/*.rst"]
templates_path = ["templates"]
myst_heading_anchors = 3
default_role = "literal"

autodoc_typehints = "none"
napoleon_use_ivar = True
napoleon_use_rtype = False
autosummary_ignore_module_all = False
# Of all that a model inherits, these are the methods that users call or override.
autosummary_context = {
    "model_methods": ["fit", "sample", "priors", "build", "initial_values", "wrap", "class_prior"]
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


def setup(app):
    app.connect("source-read", adapt_the_readme)
