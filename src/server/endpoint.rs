//! Declares an endpoint once, for both the router and the OpenAPI description.

use std::sync::Arc;

use axum::{
    Json, Router,
    handler::Handler,
    routing::{MethodRouter, get},
};
use serde_json::{Map, Value, json};
use utoipa::ToSchema;

use super::{
    context::{JSON_MEDIA_TYPE, PGN_MEDIA_TYPE},
    error::ApiError,
    service::Service,
};

const ERROR_DESCRIPTION: &str = "400: an invalid query or parameter, or a response over the size limit. 403: a host or \
    origin that is not allowed. 404: no such game. 413: a request body over the size limit. 503: the server is \
    overloaded. 504: the deadline was exceeded.";

/// Named JSON schemas.
type Schemas = Map<String, Value>;

/// Adds the schema of `T` and those that it references to `schemas`, and returns a reference to it.
fn register_schema<T: ToSchema>(schemas: &mut Schemas) -> Value {
    let mut named_schemas = vec![(T::name().into_owned(), T::schema())];
    T::schemas(&mut named_schemas);
    schemas.extend(named_schemas.into_iter().map(|(name, schema)| (name, json!(schema))));
    json!({ "$ref": format!("#/components/schemas/{}", T::name()) })
}

pub(super) struct Endpoint {
    path: &'static str,
    handler: MethodRouter<Arc<Service>>,
    accepts_post: bool,
    operation_id: &'static str,
    summary: &'static str,
    parameters: Vec<Value>,
    /// The schema of the query parameters as one object, which is also that of a POST body.
    request_schema: Value,
    /// The OpenAPI response object for status 200.
    response: Value,
    schemas: Schemas,
}

impl Endpoint {
    /// Creates an endpoint for GET.
    pub fn get<T: 'static>(path: &'static str, handler: impl Handler<T, Arc<Service>>) -> Endpoint {
        let id_parameter = path.contains("{id}").then(|| {
            let description = "The game's number in the index, or its Lichess ID.";
            json!({ "name": "id", "in": "path", "required": true, "description": description, "schema": { "type": "string" } })
        });
        Endpoint {
            path,
            handler: get(handler),
            accepts_post: false,
            operation_id: "",
            summary: "",
            parameters: Vec::from_iter(id_parameter),
            request_schema: Value::Null,
            response: Value::Null,
            schemas: Schemas::new(),
        }
    }

    /// Creates an endpoint that also accepts its parameters as the JSON body of a POST.
    pub fn get_or_post<T: 'static>(path: &'static str, handler: impl Handler<T, Arc<Service>>) -> Endpoint {
        let endpoint = Endpoint::get(path, handler.clone());
        Endpoint { handler: endpoint.handler.post(handler), accepts_post: true, ..endpoint }
    }

    pub fn with_description(self, operation_id: &'static str, summary: &'static str) -> Endpoint {
        Endpoint { operation_id, summary, ..self }
    }

    /// Declares each field of `T` as a query parameter.
    pub fn with_parameters<T: ToSchema>(mut self) -> Endpoint {
        self.request_schema = register_schema::<T>(&mut self.schemas);
        let request_schema = &self.schemas[&*T::name()];
        for (name, schema) in request_schema["properties"].as_object().into_iter().flatten() {
            let is_required = request_schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
            self.parameters.push(json!({
                "name": name, "in": "query", "required": is_required, "description": schema["description"], "schema": schema,
            }));
        }
        self
    }

    pub fn with_json_response<T: ToSchema>(mut self) -> Endpoint {
        self.response["content"][JSON_MEDIA_TYPE]["schema"] = register_schema::<T>(&mut self.schemas);
        self
    }

    pub fn with_pgn_response(self) -> Endpoint {
        self.with_text_response(PGN_MEDIA_TYPE)
    }

    pub fn with_text_response(mut self, media_type: &str) -> Endpoint {
        self.response["content"][media_type]["schema"] = json!({ "type": "string" });
        self
    }

    pub fn with_integer_header(mut self, name: &str, description: &str) -> Endpoint {
        self.response["headers"][name] = json!({ "description": description, "schema": { "type": "integer" } });
        self
    }

    /// Builds the OpenAPI path item.
    fn describe_path(&self) -> Value {
        let mut responses = json!({ "200": self.response, "default": { "$ref": "#/components/responses/Error" } });
        responses["200"]["description"] = self.summary.into();
        let mut path_item = json!({ "get": {
            "operationId": self.operation_id, "summary": self.summary, "parameters": self.parameters, "responses": responses,
        } });
        if self.accepts_post {
            path_item["post"] = json!({
                "operationId": format!("{}ByPost", self.operation_id),
                "summary": self.summary,
                "requestBody": { "required": true, "content": { JSON_MEDIA_TYPE: { "schema": self.request_schema } } },
                "responses": responses,
            });
        }
        path_item
    }
}

/// Builds the routes of `endpoints`, and `/openapi.json`, which describes them.
pub(super) fn build_routes(endpoints: impl IntoIterator<Item = Endpoint>) -> Router<Arc<Service>> {
    let mut router = Router::new();
    let mut paths = Map::new();
    let mut schemas = Schemas::new();
    for endpoint in endpoints {
        paths.insert(endpoint.path.into(), endpoint.describe_path());
        schemas.extend(endpoint.schemas);
        router = router.route(endpoint.path, endpoint.handler);
    }
    let error_content = json!({ JSON_MEDIA_TYPE: { "schema": register_schema::<ApiError>(&mut schemas) } });
    let license = env!("CARGO_PKG_LICENSE");
    let description = json!({
        "openapi": "3.1.0",
        "info": {
            "title": "aixq",
            "version": env!("CARGO_PKG_VERSION"),
            "description": "Read-only queries on the games of one index.",
            "license": { "name": license, "identifier": license },
        },
        "paths": paths,
        "components": {
            "responses": { "Error": { "description": ERROR_DESCRIPTION, "content": error_content } },
            "schemas": schemas,
        },
    });
    router.route("/openapi.json", get(Json(description)))
}
