# The hook is the script that CI runs, so the two cannot disagree about a tool's version.
repos:
  - repo: local
    hooks:
      - id: check-style
        name: shellcheck, ruff and clang-format
        entry: scripts/check-style.sh
        language: script
        pass_filenames: false
        files: \.(cpp|hpp|cu|cuh|py|pyi|sh)$|^\.ci/run$
