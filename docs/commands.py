"""MkDocs hook: the command reference comes from the commands themselves."""

from glassmine.cli.app import application


def on_page_markdown(markdown, page, **_):
    if page.file.src_uri != "commands.md":
        return markdown
    return markdown + "\n" + application().generate_docs(heading_level=2)
