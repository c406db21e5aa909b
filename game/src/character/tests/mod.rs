mod bad_files;
mod files;
mod humanoid;
mod mannequin;
mod promises;
