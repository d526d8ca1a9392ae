"""Qdrant's gRPC interface in front of the local mode of its Python client.

Each call is converted by the client's own code and answered by its local mode, so that filters,
ordering, fusion and conditional updates mean what Qdrant says they do. Shards, replicas, write
ordering and payload indexes have no effect there. It prints its URL, and each collection that
it creates.
"""

import argparse
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import grpc  # type: ignore[import-untyped]
from qdrant_client import QdrantClient
from qdrant_client import grpc as pb
from qdrant_client.conversions.conversion import GrpcToRest, RestToGrpc
from qdrant_client.grpc import collections_service_pb2, points_service_pb2


def optional(request: Any, field: str, convert: Callable[[Any], Any]) -> Any:
    return convert(getattr(request, field)) if request.HasField(field) else None


def corrected(converted: Any) -> Any:
    """In gRPC an empty `should` is none at all, where the local mode takes it to match nothing."""
    if converted is not None:
        converted.should = converted.should or None
    return converted


def convert_filter(message: Any) -> Any:
    return corrected(GrpcToRest.convert_filter(message))


def updated(result: Any) -> Any:
    return pb.PointsOperationResponse(result=RestToGrpc.convert_update_result(result))


class Local:
    """One method for each call that Rutter makes, under the name that it has in Qdrant."""

    def __init__(self, path: str | None) -> None:
        location = None if path else ":memory:"
        self.client = QdrantClient(location, path=path, force_disable_check_same_thread=True)

    def CollectionExists(self, request: Any) -> Any:
        exists = self.client.collection_exists(request.collection_name)
        return pb.CollectionExistsResponse(result=pb.CollectionExists(exists=exists))

    def Create(self, request: Any) -> Any:
        print(request.collection_name, request.shard_number, request.replication_factor, flush=True)
        created = self.client.create_collection(
            request.collection_name,
            GrpcToRest.convert_vectors_config(request.vectors_config),
            GrpcToRest.convert_sparse_vector_config(request.sparse_vectors_config),
        )
        return pb.CollectionOperationResponse(result=created)

    def CreateFieldIndex(self, request: Any) -> Any:
        with warnings.catch_warnings(action="ignore"):
            return updated(self.client.create_payload_index(request.collection_name, request.field_name))

    def Upsert(self, request: Any) -> Any:
        result = self.client.upsert(
            request.collection_name,
            [GrpcToRest.convert_point_struct(point) for point in request.points],
            update_filter=optional(request, "update_filter", convert_filter),
            update_mode=optional(request, "update_mode", GrpcToRest.convert_update_mode),
        )
        return updated(result)

    def Delete(self, request: Any) -> Any:
        selector = GrpcToRest.convert_points_selector(request.points)
        return updated(self.client.delete(request.collection_name, selector))

    def Get(self, request: Any) -> Any:
        points = self.client.retrieve(
            request.collection_name,
            [GrpcToRest.convert_point_id(point) for point in request.ids],
            with_payload=GrpcToRest.convert_with_payload_selector(request.with_payload),
        )
        return pb.GetResponse(result=map(RestToGrpc.convert_record, points))

    def Scroll(self, request: Any) -> Any:
        points, _ = self.client.scroll(
            request.collection_name,
            optional(request, "filter", convert_filter),
            limit=request.limit or 10,
            order_by=optional(request, "order_by", GrpcToRest.convert_order_by),
            with_payload=GrpcToRest.convert_with_payload_selector(request.with_payload),
        )
        return pb.ScrollResponse(result=map(RestToGrpc.convert_record, points))

    def Count(self, request: Any) -> Any:
        wanted = optional(request, "filter", convert_filter)
        count = self.client.count(request.collection_name, wanted).count
        return pb.CountResponse(result=pb.CountResult(count=count))

    def Query(self, request: Any) -> Any:
        query = GrpcToRest.convert_query_points(request)
        parts: list[Any] = [query, *(query.prefetch or [])]
        for part in parts:
            corrected(part.filter)
        [found] = self.client.query_batch_points(request.collection_name, [query])
        return pb.QueryResponse(result=map(RestToGrpc.convert_scored_point, found.points))


def handlers(local: Local, service: Any, api_key: str | None) -> Any:
    def handler(method: Any) -> Any:
        def answer(request: Any, context: Any) -> Any:
            if api_key and dict(context.invocation_metadata()).get("api-key") != api_key:
                context.abort(grpc.StatusCode.UNAUTHENTICATED, "Invalid API key or JWT")
            return getattr(local, method.name)(request)

        parse = getattr(pb, method.input_type.name).FromString
        return grpc.unary_unary_rpc_method_handler(answer, parse, lambda reply: reply.SerializeToString())

    known = {method.name: handler(method) for method in service.methods if hasattr(local, method.name)}
    return grpc.method_handlers_generic_handler(service.full_name, known)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="on loopback; by default any free one")
    parser.add_argument("--path", help="a folder to keep the points in; by default memory")
    parser.add_argument("--api-key", help="refuse calls without it")
    arguments = parser.parse_args()

    local = Local(arguments.path)
    services = [
        collections_service_pb2.DESCRIPTOR.services_by_name["Collections"],
        points_service_pb2.DESCRIPTOR.services_by_name["Points"],
    ]
    # The local mode is not safe for threads.
    server = grpc.server(
        ThreadPoolExecutor(1),
        [handlers(local, service, arguments.api_key) for service in services],
        options=[("grpc.max_receive_message_length", -1)],
    )
    port = server.add_insecure_port(f"127.0.0.1:{arguments.port}")
    server.start()
    print(f"http://127.0.0.1:{port}", flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    main()
