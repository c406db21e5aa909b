//! Tests of rigs. `promises` holds the checks that every rig must pass, and `mannequin` writes the
//! glTF files that `files`, `scenes` and `bad_files` import.

mod bad_files;
mod files;
mod humanoid;
mod mannequin;
mod promises;
mod scenes;
