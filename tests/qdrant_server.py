"""Qdrant's gRPC interface in front of the local mode of its Python client.

Each call is converted by the client's own code and answered by its local mode, so that filters,
ordering and fusion mean what Qdrant says they do. What that mode lacks or gets wrong is added here,
after the source of Qdrant 1.18: keys, strict mode, payload indexes, the modes of an upsert, and the
vote among replicas. Shards and write ordering have no effect. It prints its URL, and each
collection that it creates.
"""

import argparse
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc  # type: ignore[import-untyped]
from qdrant_client import QdrantClient
from qdrant_client import grpc as pb
from qdrant_client.conversions.conversion import GrpcToRest, RestToGrpc
from qdrant_client.grpc import collections_service_pb2, points_service_pb2, qdrant_pb2

READS = {"Collections.Get", "Points.Count", "Points.Get", "Points.Query", "Points.Scroll"}


class RefusalError(Exception):
    """An answer with another status than OK."""

    def __init__(self, code: Any, message: str) -> None:
        super().__init__(message)
        self.code = code


def optional(request: Any, field: str, convert: Callable[[Any], Any]) -> Any:
    return convert(getattr(request, field)) if request.HasField(field) else None


def corrected(converted: Any) -> Any:
    """In gRPC an empty `should` is none at all, where the local mode takes it to match nothing."""
    if converted is not None:
        converted.should = converted.should or None
    return converted


def convert_filter(message: Any) -> Any:
    return corrected(GrpcToRest.convert_filter(message))


def convert_record(record: Any) -> Any:
    """The client cannot convert a record that was read without its payload."""
    record.payload = record.payload or {}
    return RestToGrpc.convert_record(record)


def completed() -> Any:
    return pb.PointsOperationResponse(result=pb.UpdateResult(status=pb.UpdateStatus.Completed))


def agreed(answers: list[list[Any]], needed: int) -> list[Any]:
    """The points that are the same in at least `needed` of the replicas' answers."""
    points: list[Any] = []
    for answer in answers:
        points += [point for point in answer if point not in points]
    return [point for point in points if sum(point in answer for answer in answers) >= needed]


class Replica:
    """A copy of all points. One that is `lagging` applies a write only when the next arrives."""

    def __init__(self, state: str, path: str | None) -> None:
        self.state = state
        location = None if path else ":memory:"
        self.client = QdrantClient(location, path=path, force_disable_check_same_thread=True)
        self.waiting: list[Callable[[QdrantClient], object]] = []

    def write(self, operation: Callable[[QdrantClient], object]) -> None:
        self.waiting.append(operation)
        if self.state != "lagging" or len(self.waiting) > 1:
            self.waiting.pop(0)(self.client)


class Cluster:
    """The replicas, of which the first answers the calls, and what is known of each collection."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.replicas = [Replica(state, options.path) for state in options.replicas.split(",")]
        saved = Path(options.path).glob("*.info") if options.path else []
        self.infos = {file.stem: pb.CollectionInfo.FromString(file.read_bytes()) for file in saved}

    def info(self, name: str) -> Any:
        if name not in self.infos:
            raise RefusalError(grpc.StatusCode.NOT_FOUND, f"Not found: Collection `{name}` doesn't exist!")
        return self.infos[name]

    def save(self, name: str) -> None:
        if self.options.path:
            Path(self.options.path, f"{name}.info").write_bytes(self.info(name).SerializeToString())

    def write(self, request: Any, operation: Callable[[QdrantClient], object]) -> Any:
        self.info(request.collection_name)
        for replica in self.replicas:
            replica.write(operation)
        return completed()

    def voters(self, request: Any) -> tuple[list[QdrantClient], int]:
        """The replicas that a read asks, and how many of them must agree."""
        self.info(request.collection_name)
        total = len(self.replicas)
        consistency = request.read_consistency
        if not consistency.HasField("type"):
            asked = needed = min(max(consistency.factor, 1), total)
        elif consistency.type == pb.ReadConsistencyType.Quorum:
            asked = needed = total // 2 + 1
        else:
            asked = total
            needed = total // 2 + 1 if consistency.type == pb.ReadConsistencyType.Majority else total
        alive = [replica.client for replica in self.replicas if replica.state != "down"]
        if len(alive) < asked:
            raise RefusalError(grpc.StatusCode.INTERNAL, "The replica set does not have enough active replicas")
        return alive[:asked], needed

    def check_strict_mode(self, name: str, wanted: Any, limit: int = 0, *, exact: bool = False) -> None:
        info = self.info(name)
        strict = info.config.strict_mode_config
        if not strict.enabled:
            return
        if limit > strict.max_query_limit:
            message = f'Limit exceeded {limit} > {strict.max_query_limit} for "limit"'
            raise RefusalError(grpc.StatusCode.INVALID_ARGUMENT, message)
        if exact:
            raise RefusalError(grpc.StatusCode.INVALID_ARGUMENT, "Exact search disabled!")
        for key in (condition.field.key for condition in wanted.must):
            if key not in info.payload_schema:
                raise RefusalError(grpc.StatusCode.INVALID_ARGUMENT, f'Index required but not found for "{key}"')


class Service:
    """One method for each call that Rutter or its tests make, under the name that it has in Qdrant."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster


class Qdrant(Service):
    def HealthCheck(self, _request: Any) -> Any:
        return pb.HealthCheckReply(title="qdrant", version=self.cluster.options.version)


class Collections(Service):
    def Get(self, request: Any) -> Any:
        return pb.GetCollectionInfoResponse(result=self.cluster.info(request.collection_name))

    def Create(self, request: Any) -> Any:
        name = request.collection_name
        if name in self.cluster.infos:
            raise RefusalError(grpc.StatusCode.ALREADY_EXISTS, f"Wrong input: Collection `{name}` already exists!")
        print(name, request.shard_number, request.replication_factor, flush=True)
        for replica in self.cluster.replicas:
            replica.client.create_collection(
                name,
                GrpcToRest.convert_vectors_config(request.vectors_config),
                GrpcToRest.convert_sparse_vector_config(request.sparse_vectors_config),
            )
        params = pb.CollectionParams(
            vectors_config=request.vectors_config,
            sparse_vectors_config=request.sparse_vectors_config,
            shard_number=request.shard_number or 1,
            replication_factor=request.replication_factor or 1,
            write_consistency_factor=request.write_consistency_factor or 1,
        )
        limit = self.cluster.options.strict
        strict = pb.StrictModeConfig(
            enabled=limit is not None,
            max_query_limit=limit,
            search_allow_exact=False,
            unindexed_filtering_retrieve=False,
            unindexed_filtering_update=False,
        )
        config = pb.CollectionConfig(params=params, strict_mode_config=strict)
        self.cluster.infos[name] = pb.CollectionInfo(config=config)
        self.cluster.save(name)
        return pb.CollectionOperationResponse(result=True)

    def Delete(self, request: Any) -> Any:
        name = request.collection_name
        for replica in self.cluster.replicas:
            replica.client.delete_collection(name)
        if self.cluster.options.path:
            Path(self.cluster.options.path, f"{name}.info").unlink(missing_ok=True)
        return pb.CollectionOperationResponse(result=self.cluster.infos.pop(name, None) is not None)


class Points(Service):
    def CreateFieldIndex(self, request: Any) -> Any:
        type_name = pb.FieldType.Name(request.field_type).removeprefix("FieldType")
        index = self.cluster.info(request.collection_name).payload_schema[request.field_name]
        index.data_type = pb.PayloadSchemaType.Value(type_name)
        self.cluster.save(request.collection_name)
        return completed()

    def Upsert(self, request: Any) -> Any:
        name = request.collection_name
        self.cluster.check_strict_mode(name, request.update_filter)

        def upsert(client: QdrantClient) -> None:
            for point in map(GrpcToRest.convert_point_struct, request.points):
                # The local mode takes a deleted point for one that exists.
                exists = bool(client.retrieve(name, [point.id]))
                if request.update_mode != (pb.UpdateMode.InsertOnly if exists else pb.UpdateMode.UpdateOnly):
                    client.upsert(name, [point], update_filter=optional(request, "update_filter", convert_filter))

        return self.cluster.write(request, upsert)

    def Delete(self, request: Any) -> Any:
        selector = GrpcToRest.convert_points_selector(request.points)
        return self.cluster.write(request, lambda client: client.delete(request.collection_name, selector))

    def Get(self, request: Any) -> Any:
        clients, needed = self.cluster.voters(request)
        ids = [GrpcToRest.convert_point_id(point) for point in request.ids]
        with_payload = GrpcToRest.convert_with_payload_selector(request.with_payload)
        answers = [client.retrieve(request.collection_name, ids, with_payload=with_payload) for client in clients]
        return pb.GetResponse(result=map(convert_record, agreed(answers, needed)))

    def Scroll(self, request: Any) -> Any:
        name = request.collection_name
        limit = request.limit or 10
        self.cluster.check_strict_mode(name, request.filter, limit)
        if request.HasField("order_by") and request.order_by.key not in self.cluster.info(name).payload_schema:
            raise RefusalError(grpc.StatusCode.INVALID_ARGUMENT, "No range index for `order_by` key")
        clients, needed = self.cluster.voters(request)
        pages = [
            client.scroll(
                name,
                optional(request, "filter", convert_filter),
                limit=limit,
                order_by=optional(request, "order_by", GrpcToRest.convert_order_by),
                offset=optional(request, "offset", GrpcToRest.convert_point_id),
                with_payload=GrpcToRest.convert_with_payload_selector(request.with_payload),
            )
            for client in clients
        ]
        offset = pages[0][1]
        return pb.ScrollResponse(
            result=map(convert_record, agreed([points for points, _ in pages], needed)),
            next_page_offset=None if offset is None else RestToGrpc.convert_extended_point_id(offset),
        )

    def Count(self, request: Any) -> Any:
        self.cluster.check_strict_mode(request.collection_name, request.filter, exact=request.exact)
        clients, needed = self.cluster.voters(request)
        wanted = optional(request, "filter", convert_filter)
        counts = sorted(client.count(request.collection_name, wanted).count for client in clients)
        return pb.CountResponse(result=pb.CountResult(count=counts[-needed]))

    def Query(self, request: Any) -> Any:
        for part in [request, *request.prefetch]:
            self.cluster.check_strict_mode(request.collection_name, part.filter, part.limit)
        clients, needed = self.cluster.voters(request)
        query = GrpcToRest.convert_query_points(request)
        parts: list[Any] = [query, *(query.prefetch or [])]
        for part in parts:
            corrected(part.filter)
        answers = [client.query_batch_points(request.collection_name, [query])[0].points for client in clients]
        return pb.QueryResponse(result=map(RestToGrpc.convert_scored_point, agreed(answers, needed)))


def authorize(options: argparse.Namespace, call: str, key: str | None) -> None:
    if not options.api_key or call == "Qdrant.HealthCheck" or key == options.api_key:
        return
    if key is None or key != options.read_only_api_key:
        raise RefusalError(grpc.StatusCode.UNAUTHENTICATED, "Invalid API key or JWT")
    if call not in READS:
        raise RefusalError(grpc.StatusCode.PERMISSION_DENIED, "Forbidden: Global manage access is required")


def handlers(service: Service, module: Any) -> Any:
    descriptor = module.DESCRIPTOR.services_by_name[type(service).__name__]

    def handler(method: Any) -> Any:
        def answer(request: Any, context: Any) -> Any:
            key = dict(context.invocation_metadata()).get("api-key")
            try:
                authorize(service.cluster.options, f"{descriptor.name}.{method.name}", key)
                return getattr(service, method.name)(request)
            except RefusalError as refusal:
                return context.abort(refusal.code, str(refusal))

        parse = getattr(pb, method.input_type.name).FromString
        return grpc.unary_unary_rpc_method_handler(answer, parse, lambda reply: reply.SerializeToString())

    known = {method.name: handler(method) for method in descriptor.methods if hasattr(service, method.name)}
    return grpc.method_handlers_generic_handler(descriptor.full_name, known)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="on loopback; by default any free one")
    parser.add_argument("--path", help="a folder to keep the points of a single replica in; by default memory")
    parser.add_argument("--api-key", help="refuse calls without it")
    parser.add_argument("--read-only-api-key", help="also allow reads with this one")
    parser.add_argument("--version", default="1.18.0", help="the version to report")
    parser.add_argument("--strict", type=int, metavar="LIMIT", help="turn strict mode on, with this `max_query_limit`")
    parser.add_argument("--replicas", default="current", help="current, lagging or down for each, with commas between")
    options = parser.parse_args()

    cluster = Cluster(options)
    services = [
        handlers(Qdrant(cluster), qdrant_pb2),
        handlers(Collections(cluster), collections_service_pb2),
        handlers(Points(cluster), points_service_pb2),
    ]
    # The local mode is not safe for threads.
    server = grpc.server(ThreadPoolExecutor(1), services, options=[("grpc.max_receive_message_length", -1)])
    port = server.add_insecure_port(f"127.0.0.1:{options.port}")
    server.start()
    print(f"http://127.0.0.1:{port}", flush=True)
    server.wait_for_termination()


if __name__ == "__main__":
    main()
