mod humanoid;
mod promises;
