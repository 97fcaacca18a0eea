/* ---- Attention (docs/attention.md) ---- */
