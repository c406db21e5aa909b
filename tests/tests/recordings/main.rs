//! Recordings, what is read from them, the kill-cam and the proxy.

mod bad_files;
mod explaining;
mod fixture;
mod kill_cam;
mod level_changes;
mod props;
mod proxy;
mod temp_recording;
mod verifying;
mod watching;
