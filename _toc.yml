format: jb-book
root: book/index
parts:
  - caption: Part I. The data stays the same
    numbered: true
    chapters:
      - file: book/01-why-learning-fails
      - file: book/02-risk-and-loss
      - file: book/03-underfitting-and-overfitting
      - file: book/04-capacity-and-noise
      - file: book/05-regularization
  - caption: Part II. The data changes
    numbered: true
    chapters:
      - file: book/06-kinds-of-shift
      - file: book/07-detecting-shift
      - file: book/08-importance-weighting
      - file: book/09-matching-moments
      - file: book/10-when-weights-fail
      - file: book/11-label-shift
  - caption: Part III. Acting under doubt
    numbered: true
    chapters:
      - file: book/12-minimax-prediction
      - file: book/13-robust-bias-aware-prediction
      - file: book/14-drift-over-time
      - file: book/15-diagnosing-a-failure
  - caption: Part IV. Beyond weights
    numbered: true
    chapters:
      - file: book/16-shortcuts-and-groups
      - file: book/17-domain-adaptation
      - file: book/18-knowing-when-you-are-wrong
      - file: book/19-causes-and-feedback
      - file: book/20-what-works
  - caption: Reference
    chapters:
      - file: book/which-method
      - file: book/refresher
      - file: book/notation
      - file: book/glossary
      - file: book/terms
      - file: book/api
        sections:
          - glob: book/api/*
      - file: book/data
      - file: book/references
  - caption: Manual
    chapters:
      - file: docs/teaching
      - file: docs/grading
      - file: docs/project
      - file: docs/gradescope
      - file: docs/exams
      - file: docs/sandbox
      - file: docs/assignments
      - file: docs/performance
      - file: docs/heuristics
      - file: docs/contributing
