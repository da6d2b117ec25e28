# tools/build_site.py adds sidebar.yml, the index of names and the benchmarks page.
project:
  type: website
  output-dir: _docs

format:
  html:
    theme: default
    css: styles.css
    toc: true
    code-summary: The code of the picture
    code-overflow: wrap
    html-math-method: mathml # the browser's own, so the site needs nothing from the network
    grid:
      body-width: 900px

website:
  title: modsel
  page-navigation: true
  search: true
  sidebar:
    style: docked
    collapse-level: 2

metadata-files: [sidebar.yml]
