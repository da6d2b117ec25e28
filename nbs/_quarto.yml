# tools/build_site.py adds sidebar.yml, the reference, the explorers' frames and the benchmarks page.
project:
  type: website
  output-dir: _docs
  resources: [frames/, frames.js, search.js, scrolling.js]

format:
  html:
    theme: default
    css: styles.css
    toc: true
    include-after-body:
      text: |
        <script src="/frames.js"></script>
        <script src="/scrolling.js"></script>
        <script src="/search.js"></script>
    code-summary: The code of the picture
    code-overflow: wrap
    html-math-method: mathml # the browser's own, so the site needs nothing from the network
    grid:
      body-width: 900px

website:
  title: modsel
  page-navigation: true
  search: false # Quarto's looks for the whole phrase. Ours is search.js
  navbar:
    background: light
    search: false
    left:
      - { text: Book, href: index.ipynb }
      - { text: Reference, href: reference/index.md }
      - { text: Source, href: ARCHITECTURE.md }

metadata-files: [sidebar.yml]
