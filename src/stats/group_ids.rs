//! Maps the key codes of one segment to dense group IDs.

use foldhash::HashMap;

/// Whether a pair indexes an array instead of a hash map. The limit on the code falls as the parent ID rises, so that
/// all arrays together stay within about 12 MB.
fn is_dense(parent_id: u32, code: u64) -> bool {
    parent_id < 1 << 12 && code.saturating_mul(4 * u64::from(parent_id) + 1) < 1 << 20
}

/// Assigns consecutive group IDs to the distinct pairs of a parent group (for the preceding keys) and a key code.
#[derive(Default)]
pub(super) struct GroupIdMap {
    /// Indexed by parent group ID and code. An element is the group ID plus 1, or 0 if unassigned.
    dense: Vec<Vec<u32>>,
    sparse: HashMap<(u32, u64), u32>,
    /// The parent group ID and the code, indexed by group ID.
    pub pairs: Vec<(u32, u64)>,
}

impl GroupIdMap {
    #[inline(always)]
    pub fn get_or_insert(&mut self, parent_id: u32, code: u64) -> u32 {
        match self.dense.get(parent_id as usize).and_then(|slots| slots.get(usize::try_from(code).ok()?)) {
            Some(&slot) if slot != 0 => slot - 1,
            _ => self.get_or_insert_slow(parent_id, code),
        }
    }

    #[inline(never)]
    fn get_or_insert_slow(&mut self, parent_id: u32, code: u64) -> u32 {
        let mut allocate_id = || {
            self.pairs.push((parent_id, code));
            self.pairs.len() as u32 - 1
        };
        if !is_dense(parent_id, code) {
            return *self.sparse.entry((parent_id, code)).or_insert_with(allocate_id);
        }
        self.dense.resize_with(self.dense.len().max(parent_id as usize + 1), Vec::new);
        let slots = &mut self.dense[parent_id as usize];
        slots.resize(slots.len().max(code as usize + 1), 0);
        slots[code as usize] = allocate_id() + 1;
        slots[code as usize] - 1
    }
}
