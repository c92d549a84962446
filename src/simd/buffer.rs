//! Scratch arrays from a thread-local pool. A page fault costs as much as searching fifty games.

use std::{
    cell::RefCell,
    marker::PhantomData,
    ops::{Deref, DerefMut},
};

use zerocopy::{FromBytes, FromZeros, Immutable, IntoBytes, KnownLayout};

#[derive(Clone, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

/// The maximum number of buffers of one size class in a thread's pool.
const MAX_POOLED_BUFFERS: usize = 32;

thread_local! {
    /// Free buffers, indexed by the base-2 logarithm of their length in cache lines.
    static POOL: RefCell<[Vec<Box<[CacheLine]>>; 32]> = const { RefCell::new([const { Vec::new() }; 32]) };
}

/// An element type of a [`Buffer`]: valid for any bit pattern, and without padding.
pub(crate) trait Element: FromBytes + IntoBytes + Immutable + Copy {}
impl<T: FromBytes + IntoBytes + Immutable + Copy> Element for T {}

/// An array aligned to 64 bytes that returns its allocation to the pool on drop.
pub(crate) struct Buffer<T> {
    lines: Box<[CacheLine]>,
    len: usize,
    element_type: PhantomData<T>,
}

impl<T: Element> Buffer<T> {
    /// Returns a buffer of `len` elements with unspecified contents: a pooled allocation is not cleared.
    pub fn take_from_pool(len: usize) -> Buffer<T> {
        let line_count = (len * size_of::<T>()).div_ceil(64).next_power_of_two();
        let pooled = POOL.with_borrow_mut(|pool| pool[line_count.ilog2() as usize].pop());
        Buffer {
            lines: pooled.unwrap_or_else(|| vec![CacheLine::new_zeroed(); line_count].into()),
            len,
            element_type: PhantomData,
        }
    }

    pub fn filled(len: usize, value: T) -> Buffer<T> {
        let mut buffer = Buffer::take_from_pool(len);
        buffer.fill(value);
        buffer
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// The elements in blocks of `N`, without the remainder.
    #[inline(always)]
    pub fn as_blocks<const N: usize>(&self) -> &[[T; N]] {
        self.as_chunks().0
    }

    #[inline(always)]
    pub fn as_blocks_mut<const N: usize>(&mut self) -> &mut [[T; N]] {
        self.as_chunks_mut().0
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        let lines = std::mem::take(&mut self.lines);
        POOL.with_borrow_mut(|pool| {
            let free_list = &mut pool[lines.len().ilog2() as usize];
            free_list.extend((free_list.len() < MAX_POOLED_BUFFERS).then_some(lines));
        });
    }
}

impl<T: Element> Clone for Buffer<T> {
    fn clone(&self) -> Buffer<T> {
        let mut copy = Buffer::take_from_pool(self.len);
        copy.copy_from_slice(self);
        copy
    }
}

impl<T: Element> Deref for Buffer<T> {
    type Target = [T];
    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: `lines` is aligned for any element type and has room for `len` elements, and any bit pattern is a
        // valid `T`.
        unsafe { std::slice::from_raw_parts(self.lines.as_ptr().cast(), self.len) }
    }
}

impl<T: Element> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`; also, `T` has no padding, so a write cannot leave a byte uninitialized.
        unsafe { std::slice::from_raw_parts_mut(self.lines.as_mut_ptr().cast(), self.len) }
    }
}
