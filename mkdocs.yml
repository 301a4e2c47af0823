site_name: Kernlink
site_description: GPU computing on CUDA, on OpenCL, or with no GPU at all
site_dir: build/site
# Links name files, so the built site also opens from a folder with no server.
use_directory_urls: false

theme:
  name: mkdocs
  navigation_depth: 3
  # Pygments colours the code when the site is built, so a page fetches nothing from elsewhere.
  highlightjs: false

hooks: [scripts/site_hooks.py]

markdown_extensions:
  - codehilite:
      guess_lang: false
      noclasses: true
  - toc:
      permalink: true

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - Install: install.md
  - A ten-minute tour: tour.md
  - Guides:
      - guides/numpy-program.md
      - guides/inspection.md
      - guides/option-book.md
      - guides/cuda-kernel.md
      - gallery.md
  - Concepts:
      - memory.md
      - arrays.md
      - expressions.md
      - queues.md
      - large-data.md
      - sharing.md
  - Topics:
      - Computing with arrays:
          - cupy.md
          - python.md
          - linear-algebra.md
          - fourier.md
          - formulas.md
          - finance.md
          - mpi.md
      - Images and volumes:
          - images.md
          - image-analysis.md
          - enhancing.md
          - volumes.md
      - Your own kernels:
          - kernels.md
          - testing.md
          - programs.md
          - cpu.md
          - textures.md
          - cudalink.md
      - Files and the shell:
          - files.md
          - tiff.md
          - tables.md
          - command-line.md
  - Reference:
      - Every public name: reference.md
      - limits.md
      - benchmarks.md
      - Changelog: repository/CHANGELOG.md
  - Contributing:
      - contributing.md
      - contributing-kernels.md
      - architecture.md
