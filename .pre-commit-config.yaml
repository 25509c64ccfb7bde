# The project's pinned tools, so that a commit is checked as CI checks it.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ./run ruff check --fix --force-exclude
        language: system
        types: [python]
        require_serial: true
      - id: ruff-format
        name: ruff format
        entry: ./run ruff format --force-exclude
        language: system
        types_or: [python, markdown]
        require_serial: true
      - id: mypy
        name: mypy
        entry: ./run mypy
        language: system
        files: ^src/
        pass_filenames: false
