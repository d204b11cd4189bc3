package inventory

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// Compare gives the order of rows in every output.
func Compare(a, b *Row) int {
	// Not cmp.Or, which would compare every field.
	switch {
	case a.Target != b.Target:
		return a.Target.Compare(b.Target)
	case a.Namespace != b.Namespace:
		return strings.Compare(a.Namespace, b.Namespace)
	}
	return compareWithinPartition(a, b)
}

func compareWithinPartition(a, b *Row) int {
	if order := strings.Compare(a.Name, b.Name); order != 0 {
		return order
	}
	return strings.Compare(a.UID, b.UID)
}

// sortByRow puts items in the order of Compare. It sorts a partition at a time,
// which leaves only names to compare: one sort of all took a third of a
// stream's first export.
func sortByRow[T any](items []T, rowOf func(T) *Row) {
	if len(items) < 2 {
		return
	}
	partitions := map[Partition][]T{}
	for _, item := range items {
		partition := rowOf(item).Partition()
		partitions[partition] = append(partitions[partition], item)
	}
	const worthAGoroutine = 64
	var sorting sync.WaitGroup
	for _, partition := range slices.SortedFunc(maps.Keys(partitions), Partition.Compare) {
		members := items[:copy(items, partitions[partition])]
		items = items[len(members):]
		sort := func() {
			slices.SortFunc(members, func(a, b T) int { return compareWithinPartition(rowOf(a), rowOf(b)) })
		}
		if len(members) < worthAGoroutine {
			sort()
		} else {
			sorting.Go(sort)
		}
	}
	sorting.Wait()
}
