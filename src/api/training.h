/* ---- Training (docs/training.md) ---- */
