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
            extensions: [docs/examples.py]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            members_order: source
validation:
  omitted_files: warn
  anchors: warn
nav:
  - index.md
  - Tutorials:
      - tutorials/wisconsin.md
      - tutorials/countries.md
      - coming-from.md
  - Data:
      - reading.md
      - audit.md
      - prepare.md
  - Models:
      - choosing.md
      - study.md
      - comparing.md
      - estimators.md
      - studio.md
      - editing-rules.md
  - Rules and patterns:
      - guha.md
      - guha-tasks.md
      - associations.md
      - extraction.md
      - induction.md
      - maps.md
      - hopfield.md
  - Deployment:
      - scoring.md
      - deploying.md
      - cluster.md
  - Trees:
      - methods/cart.md
      - methods/c50.md
      - methods/c50-rules.md
      - methods/c50-boost.md
      - methods/c45.md
      - methods/c45-rules.md
      - methods/id3.md
      - methods/chaid.md
      - methods/exhaustive-chaid.md
      - methods/quest.md
      - methods/sdr-tree.md
      - methods/soft-tree.md
  - Rule learners:
      - methods/aq.md
      - methods/cn2.md
      - methods/cn4.md
      - methods/itrule.md
      - methods/esod.md
      - methods/pittsburgh.md
      - methods/michigan.md
  - Linear models:
      - methods/logistic.md
      - methods/linear.md
      - methods/perceptron.md
      - methods/adaline.md
      - methods/hebb.md
  - Networks:
      - methods/mlp.md
      - methods/mlp-rules.md
      - methods/rbf.md
      - methods/som.md
  - Fuzzy systems:
      - methods/anfis.md
      - methods/nefclass.md
      - methods/fam.md
  - Reference:
      - api.md
      - commands.md
      - formats.md
      - limits.md
      - benchmarks.md
  - Development:
      - architecture.md
      - tree-engine.md
