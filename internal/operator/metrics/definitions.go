package metrics

// Definition describes a metric, for Prometheus and for the reference.
type Definition struct {
	Name, Type string
	Labels     []string
	Help       string
}

const (
	gauge     = "gauge"
	counter   = "counter"
	histogram = "histogram"
)

var buckets = []float64{.01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300}

var (
	inventoryItems = &Definition{"kollect_inventory_items", gauge, []string{"namespace", "name"},
		"Rows in an inventory. A cluster inventory has the namespace _cluster."}
	collectedObjects = &Definition{"kollect_collected_objects", gauge, []string{"profile", "gvk"},
		"Rows of all the targets that use a profile."}
	informerObjects = &Definition{"kollect_informer_objects", gauge, []string{"group", "version", "resource"},
		"Objects of a watched resource that have a row."}
	coveragePartitions = &Definition{"kollect_coverage_partitions", gauge, []string{"state"},
		"Coverage entries of all targets that are complete, denied, unavailable or not_scanned."}
	queueDepth = &Definition{"kollect_collect_dispatch_queue_depth", gauge, nil,
		"Objects that wait to be extracted."}
	pendingRows = &Definition{"kollect_export_pending_rows", gauge, []string{"sink"},
		"Changed rows that a sink, named namespace/family/name, has yet to be sent."}
	lastSuccess = &Definition{"kollect_export_last_success_timestamp_seconds", gauge, []string{"sink"},
		"When a sink last passed an export or a check, for the inventory that has waited longest; 0 if it has not yet."}
	circuitOpen = &Definition{"kollect_sink_circuit_open", gauge, []string{"sink"},
		"1 while a sink is left alone after five failures in a row."}
	exportDuration = &Definition{"kollect_export_duration_seconds", histogram, []string{"sink_type"},
		"Time that an export took."}
	exportLag = &Definition{"kollect_export_lag_seconds", histogram, []string{"sink_type"},
		"Time from the oldest change in an export to the sink's acknowledgement."}
	exportRows = &Definition{"kollect_export_rows_total", counter, []string{"sink_type", "op"},
		"Rows that sinks acknowledged, by upsert and delete."}
	exportBytes = &Definition{"kollect_export_bytes_total", counter, []string{"sink_type"},
		"Bytes sent to sinks."}
	sinkErrors = &Definition{"kollect_sink_errors_total", counter, []string{"sink_type", "reason"},
		"Failed exports and checks, by the reason in the inventory's status. A sink that cannot be tried, as for want of its Secret, counts once a minute; a missing or barred one has the type unknown."}
	connectionTests = &Definition{"kollect_sink_connection_test_total", counter, []string{"type", "result"},
		"Probes of sinks, by success and failure."}
	extractionErrors = &Definition{"kollect_extraction_errors_total", counter, []string{"profile"},
		"Times that an attribute or a matchPolicy failed for an object."}
	reconcileErrors = &Definition{"kollect_reconcile_errors_total", counter, []string{"kind", "error_class"},
		"Reconciles that failed, by transient, terminal and forbidden."}
	customSeries = &Definition{"kollect_custom_resource_series", gauge, []string{"profile", "gvk", "series"},
		"Sum of an attribute over a profile's objects, for each entry of its spec.metrics."}
	labeledSeries = &Definition{"kollect_custom_resource_labeled_series", gauge, []string{"profile", "gvk", "series"},
		"The same sum, with one more label for each attribute in the entry's labels; at most 200 label sets a series."}
	droppedSeries = &Definition{"kollect_custom_resource_series_dropped_total", counter, []string{"profile", "gvk", "series"},
		"Label sets that were left out of a series because it had 200."}
)

// Definitions lists every metric.
var Definitions = []*Definition{
	inventoryItems, collectedObjects, informerObjects, coveragePartitions, queueDepth,
	pendingRows, lastSuccess, circuitOpen, exportDuration, exportLag, exportRows, exportBytes,
	sinkErrors, connectionTests, extractionErrors, reconcileErrors,
	customSeries, labeledSeries, droppedSeries,
}
