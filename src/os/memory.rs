//! Keeps glibc's allocator from holding on to memory that is free. Other allocators need no help.
#![allow(unsafe_code)]

/// For a process that keeps running. It slows threads that work side by side.
pub fn configure() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: these only set numbers in the allocator.
    unsafe {
        // By default, freed blocks of up to 32 MB are kept for reuse once there has been one.
        libc::mallopt(libc::M_MMAP_THRESHOLD, 256 << 10);
        // `give_back` cannot empty the heaps that further threads would get.
        libc::mallopt(libc::M_ARENA_MAX, 1);
        // Otherwise the heap shrinks and grows again in the middle of a restore.
        libc::mallopt(libc::M_TRIM_THRESHOLD, 1 << 20);
    }
}

/// Returns the pages of the heap that are not in use to the system.
pub fn give_back() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: this touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}
