// Package collect keeps inventories' tables in step with a source. It is the
// one collector: the operator and the CLI, clusters and files, all use it.
//
//	source ──► reflector ──► sharedWatch ──► subscription ──► target ──► view ──► inventory.Table
//	           list, watch,  one for each    a target in      rows and   one for each
//	           retry         resource and    one namespace    coverage   inventory
//	                         scope
//
// From a registered target to a row in a table:
//
//  1. Discovery resolves the target's kind (discovery.go), and the Namespaces
//     are read for their labels and markers (namespaces.go).
//  2. From those, the target gets a plan for each namespace that it treats in
//     its own way, and one for all other namespaces (namespaceplan.go).
//  3. Each plan becomes a subscription. Subscriptions to the same resource share
//     one list and watch: of the whole cluster where that is allowed, and
//     otherwise of each namespace (plan.go, rights.go, sharedwatch.go).
//  4. A reflector lists, then watches, and lists again whenever it cannot be
//     sure that it missed nothing (reflector.go).
//  5. Each object is selected and extracted once for each profile, and then
//     dropped (subscribers.go, selection.go). A single run may pass over one
//     that the run before it has seen (unchanged.go).
//  6. The target records the row, or why there is none (target.go). A whole list
//     also ends the rows of the objects that it did not see (list.go).
//  7. The outcomes of a target's subscriptions add up to its coverage (coverage.go).
//  8. Each view copies its targets' rows and coverage into its table (view.go).
//
// Steps 1 to 3 and 6 to 8 change shared state, and run inside Collector.update,
// under one lock. Requests, decoding and extraction run outside it.
package collect
