//! The numbers in an accessor: of any component type, normalised or not, strided, sparse or all
//! zero.
//!
//! An element is decoded when it is asked for. So an accessor that claims a vast count, with no
//! bytes behind it, costs nothing.

use std::cmp::Ordering;

use gltf::accessor::DataType;
use gltf::json::accessor::{GenericComponentType, IndexComponentType};
use gltf::json::validation::{Checked, USize64};
use gltf::json::{Index, buffer};

use super::{GltfError, GltfFile, invalid, require};

/// An accessor whose elements have `N` components each.
pub(crate) struct Elements<'a, const N: usize> {
    pub count: usize,
    normalised: bool,
    /// `None` if the elements are zeros.
    dense: Option<Strided<'a>>,
    sparse: Option<Sparse<'a>>,
    data_type: DataType,
}

/// The indices of the elements that are replaced, in rising order, and their replacements.
struct Sparse<'a> {
    count: usize,
    indices: Strided<'a>,
    values: Strided<'a>,
}

/// Bytes that are known to hold all of their elements.
#[derive(Clone, Copy)]
struct Strided<'a> {
    bytes: &'a [u8],
    stride: usize,
    data_type: DataType,
}

impl GltfFile {
    /// The number of elements in an accessor of any type.
    pub(super) fn count(&self, index: usize) -> Result<usize, GltfError> {
        let accessor = self.document.as_json().accessors.get(index);
        let accessor = accessor.ok_or_else(|| invalid(format!("no accessor {index}")))?;
        let count = u32::try_from(accessor.count.0).ok().filter(|&count| count > 0);
        count.map(|count| count as usize).ok_or_else(|| out_of_range(index))
    }

    pub fn elements<const N: usize>(&self, index: usize) -> Result<Elements<'_, N>, GltfError> {
        let count = self.count(index)?;
        let accessor = &self.document.as_json().accessors[index];
        let fits = matches!(accessor.type_, Checked::Valid(shape) if shape.multiplicity() == N);
        require(fits, || format!("accessor {index} must have {N} numbers in each element"))?;
        let Checked::Valid(GenericComponentType(data_type)) = accessor.component_type else {
            return Err(invalid(format!("accessor {index} has an unknown component type")));
        };
        let strided = |view, offset, count, layout| {
            self.strided(view, offset, count, layout).ok_or_else(|| out_of_range(index))
        };
        let offset = accessor.byte_offset.unwrap_or_default();
        let dense =
            accessor.buffer_view.map(|view| strided(view, offset, accessor.count, (data_type, N)));
        let sparse = accessor.sparse.as_ref().map(|sparse| {
            let indices = &sparse.indices;
            let values = &sparse.values;
            let Checked::Valid(IndexComponentType(index_type)) = indices.component_type else {
                return Err(invalid(format!("accessor {index} has an unknown type of index")));
            };
            let count = sparse.count;
            Ok(Sparse {
                count: count.0 as usize,
                indices: strided(indices.buffer_view, indices.byte_offset, count, (index_type, 1))?,
                values: strided(values.buffer_view, values.byte_offset, count, (data_type, N))?,
            })
        });
        let sparse = sparse.transpose()?;
        let dense = dense.transpose()?;
        Ok(Elements { count, data_type, normalised: accessor.normalized, dense, sparse })
    }

    /// The same for indices of vertices or joints, which must be unsigned integers.
    pub(super) fn indices<const N: usize>(
        &self,
        index: usize,
    ) -> Result<Elements<'_, N>, GltfError> {
        let elements = self.elements(index)?;
        let is_unsigned =
            [DataType::U8, DataType::U16, DataType::U32].contains(&elements.data_type);
        require(is_unsigned, || format!("accessor {index} must hold unsigned integers"))?;
        Ok(elements)
    }

    /// `None` unless there are some elements, and they all lie within the view and its buffer.
    fn strided(
        &self,
        view: Index<buffer::View>,
        offset: USize64,
        count: USize64,
        (data_type, components): (DataType, usize),
    ) -> Option<Strided<'_>> {
        let from = |number: USize64| usize::try_from(number.0).ok();
        let view = self.document.as_json().get(view)?;
        let buffer = &self.buffers[view.buffer.value()];
        let bytes = buffer.get(from(view.byte_offset.unwrap_or_default())?..)?;
        let bytes = bytes.get(..from(view.byte_length)?)?.get(from(offset)?..)?;
        let size = data_type.size() * components;
        let stride = view.byte_stride.map_or(size, |stride| stride.0);
        let needed = from(count)?.checked_sub(1)?.checked_mul(stride)?.checked_add(size)?;
        (stride >= size && needed <= bytes.len()).then_some(Strided { bytes, stride, data_type })
    }
}

fn out_of_range(index: usize) -> GltfError {
    invalid(format!("accessor {index} is empty or reaches outside its buffer"))
}

impl<const N: usize> Elements<'_, N> {
    /// `None` past the end.
    pub fn get(&self, index: usize) -> Option<[f32; N]> {
        let full_scale = match self.data_type {
            DataType::I8 if self.normalised => 127.0,
            DataType::U8 if self.normalised => 255.0,
            DataType::I16 if self.normalised => 32767.0,
            DataType::U16 if self.normalised => 65535.0,
            _ => return Some(self.stored(index)?.map(|number| number as f32)),
        };
        // The two lowest signed values both mean -1.
        Some(self.stored(index)?.map(|number| (number as f32 / full_scale).max(-1.0)))
    }

    pub fn iter(&self) -> impl Iterator<Item = [f32; N]> {
        (0..self.count).map_while(|index| self.get(index))
    }

    pub(super) fn get_indices(&self, index: usize) -> Option<[usize; N]> {
        Some(self.stored(index)?.map(|number| number as usize))
    }

    fn stored(&self, index: usize) -> Option<[f64; N]> {
        let replaced = || self.sparse.as_ref()?.replacement(index);
        let dense = || self.dense.map_or([0.0; N], |dense| dense.element(index));
        (index < self.count).then(|| replaced().unwrap_or_else(dense))
    }
}

impl Sparse<'_> {
    /// Bisects the indices where they lie. Decoding them first would cost their whole length at
    /// each use of a mesh.
    fn replacement<const N: usize>(&self, index: usize) -> Option<[f64; N]> {
        let mut range = 0..self.count;
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            let [found] = self.indices.element(middle);
            match (found as usize).cmp(&index) {
                Ordering::Less => range.start = middle + 1,
                Ordering::Greater => range.end = middle,
                Ordering::Equal => return Some(self.values.element(middle)),
            }
        }
        None
    }
}

impl Strided<'_> {
    /// An `f64` holds every component type exactly.
    fn element<const N: usize>(&self, index: usize) -> [f64; N] {
        let bytes = &self.bytes[index * self.stride..];
        std::array::from_fn(|at| match self.data_type {
            DataType::I8 => bytes[at].cast_signed().into(),
            DataType::U8 => bytes[at].into(),
            DataType::I16 => i16::from_le_bytes(bytes.as_chunks().0[at]).into(),
            DataType::U16 => u16::from_le_bytes(bytes.as_chunks().0[at]).into(),
            DataType::U32 => u32::from_le_bytes(bytes.as_chunks().0[at]).into(),
            DataType::F32 => f32::from_le_bytes(bytes.as_chunks().0[at]).into(),
        })
    }
}
