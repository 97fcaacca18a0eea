/* ---- Scans, sorting and indexing (docs/indexing.md) ---- */
