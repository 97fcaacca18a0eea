/* ---- Random numbers (docs/random.md) ---- */
