site_name: glassmine
site_dir: out/manual
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions: [tables, pymdownx.superfences, pymdownx.highlight]
hooks: [docs/commands.py]
exclude_docs: "*.py"
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            members_order: source
validation:
  omitted_files: warn
  anchors: warn
