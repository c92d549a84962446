//! `wdl` and `dtz`.

use shakmaty_syzygy::Metric;

use super::{Evaluator, Moments};
use crate::{Result, simd::Buffer};

impl Evaluator<'_> {
    /// Probes the tablebase at each moment in `selection` that has few enough pieces. The other lanes are NaN.
    pub(super) fn probe_tablebase(&self, metric: Metric, selection: &Moments) -> Result<Buffer<f64>> {
        let batch = self.batch;
        let options = self.context.options;
        let mut values = Buffer::filled(batch.len(), f64::NAN);
        let Some(tablebase) = options.tablebase.as_deref() else { return Ok(values) };
        let boards = batch.get_boards();
        for index in selection.iter() {
            let [_, plane_1, plane_2, plane_3] = boards[index];
            if (plane_1 | plane_2 | plane_3).count_ones() as usize <= tablebase.max_piece_count()
                && let Some(position) = batch.build_position(index, batch.get_rights()[index])
            {
                options.check_interrupted()?;
                values[index] = tablebase.probe(&position, metric)?.map_or(f64::NAN, |value| f64::from(100 * value));
            }
        }
        Ok(values)
    }
}
