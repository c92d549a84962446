//! OpenAPI schemas of the objects whose property names depend on the request.

use std::borrow::Cow;

use utoipa::{
    PartialSchema, ToSchema,
    openapi::{
        RefOr, Schema,
        schema::{ObjectBuilder, SchemaType, Type},
    },
};

use crate::{CellKind, Column, stats};

fn build_nullable_schema(types: &[Type]) -> RefOr<Schema> {
    ObjectBuilder::new().schema_type(SchemaType::from_iter(types.iter().cloned().chain([Type::Null]))).into()
}

/// Builds the schema of an object that has all of `properties`, and a further property for each key of the request.
fn build_open_schema(
    description: &str,
    properties: impl Iterator<Item = (impl AsRef<str>, RefOr<Schema>)>,
) -> RefOr<Schema> {
    let cell_schema = build_nullable_schema(&[Type::String, Type::Number, Type::Boolean]);
    let object = ObjectBuilder::new().description(Some(description)).additional_properties(Some(cell_schema));
    properties
        .fold(object, |object, (name, schema)| object.property(name.as_ref(), schema).required(name.as_ref()))
        .into()
}

/// The schema of a [`Row`](crate::Row).
pub(super) struct RowSchema;

impl PartialSchema for RowSchema {
    fn schema() -> RefOr<Schema> {
        let build_schema = |column| match column {
            Column::Game | Column::Ply => u64::schema(),
            Column::Plies => Vec::<u32>::schema(),
            Column::Fen => String::schema(),
            Column::Number(_) => build_nullable_schema(&[Type::Integer]),
            Column::Tags => ObjectBuilder::new().additional_properties(Some(String::schema())).into(),
            Column::Move
            | Column::Uci
            | Column::Text(_)
            | Column::Result
            | Column::Date
            | Column::Speed
            | Column::Timestamp => build_nullable_schema(&[Type::String]),
        };
        let properties = Column::ALL.into_iter().map(|column| (column.name(), build_schema(column)));
        build_open_schema("A match. Each key of `show` adds a property.", properties)
    }
}

impl ToSchema for RowSchema {
    fn name() -> Cow<'static, str> {
        "Row".into()
    }
}

/// The schema of a row of a [`stats::Table`].
pub(super) struct GroupSchema;

impl PartialSchema for GroupSchema {
    fn schema() -> RefOr<Schema> {
        let properties = stats::Request::default().columns().into_iter().map(|column| match column.kind {
            CellKind::Integer => (column.name, u64::schema()),
            _ => (column.name, build_nullable_schema(&[Type::Number])),
        });
        build_open_schema("A group. Each key and each aggregate adds a property.", properties)
    }
}

impl ToSchema for GroupSchema {
    fn name() -> Cow<'static, str> {
        "Group".into()
    }
}
