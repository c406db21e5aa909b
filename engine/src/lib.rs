//! A minimal engine.
