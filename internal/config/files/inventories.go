package files

import (
	"context"
	"fmt"
	"slices"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/config"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/sink"
)

// addInventories adds the inventories that the files define, and their targets.
func (l loader) addInventories(ctx context.Context, cfg *Config) error {
	var implied []*config.Target
	for object, from := range each[v1alpha1.Inventory](l.files) {
		if object.Aggregation().Suspend {
			l.warn(from, config.Problem{Field: "spec.suspend", Message: "the inventory is left out of this run"})
			continue
		}
		rollup, _, err := l.compiler.Inventory(ctx, object)
		if err != nil {
			return err
		}
		// A target that the files lack is gone, unless one of them is in doubt.
		// With no target at all, it is likelier that a file was left out.
		rollup.Inventory.UnknownTargets = inventory.EndUnknownTargets
		if l.inDoubt || len(rollup.Inventory.Targets) == 0 {
			rollup.Inventory.UnknownTargets = inventory.AwaitUnknownTargets
		}
		cfg.Inventories = append(cfg.Inventories, Inventory{rollup.Inventory, object.GetGeneration(), rollup.MaxBytes, l.resolve(rollup.Exports)})
		implied = append(implied, rollup.Implied...)
	}
	for object, from := range each[v1alpha1.Target](l.files) {
		target, _, err := l.compiler.Target(ctx, object)
		if err != nil {
			return err
		}
		isSelected := slices.ContainsFunc(cfg.Inventories, func(i Inventory) bool { return slices.Contains(i.Targets, target.ID) })
		if isSelected || !has[v1alpha1.Inventory](l.files) {
			cfg.Targets = append(cfg.Targets, target)
		} else {
			l.warnings = append(l.warnings, from.document.Errorf("the target %s is not collected, since no inventory in this run selects it", target.ID))
		}
	}
	for _, target := range implied {
		if !slices.ContainsFunc(cfg.Targets, func(other *config.Target) bool { return other.ID == target.ID }) {
			cfg.Targets = append(cfg.Targets, target)
		}
	}
	return nil
}

// addImplicitInventory adds the inventory that the CLI makes up. The profiles
// of --profile go there even if the files define other inventories, because in
// one of those a later run without the flag would end their rows.
func (l loader) addImplicitInventory(ctx context.Context, cfg *Config, options Options) error {
	implicit := Inventory{Inventory: &config.Inventory{ID: implicitID}}
	if options.Prune && !l.inDoubt {
		implicit.UnknownTargets = inventory.EndUnknownTargets
	}
	if !has[v1alpha1.Inventory](l.files) {
		for _, target := range cfg.Targets {
			implicit.Targets = append(implicit.Targets, target.ID)
		}
		exports, err := l.everySink(ctx)
		if err != nil {
			return err
		}
		implicit.Sinks = l.resolve(exports)
	}
	builtin, err := builtinTargets(l.compiler, l.builtinNames(options, len(cfg.Targets) > 0))
	if err != nil {
		return err
	}
	for _, target := range builtin {
		if l.byKey[key{"KollectClusterTarget", v1alpha1.Reference{Name: target.ID.Name}}] != nil {
			return fmt.Errorf("the built-in profile %s has the name of a KollectClusterTarget, so their rows could not be told apart: rename the target", target.ID)
		}
		cfg.Targets = append(cfg.Targets, target)
		implicit.Targets = append(implicit.Targets, target.ID)
	}
	if len(implicit.Targets) > 0 {
		slices.SortFunc(implicit.Targets, inventory.TargetID.Compare)
		cfg.Inventories = append(cfg.Inventories, implicit)
	}
	return nil
}

func (l loader) everySink(ctx context.Context) (exports []config.Export, err error) {
	for object, from := range each[v1alpha1.Sink](l.files) {
		export, err := l.compiler.SoleExport(ctx, config.SinkID{Family: object.Settings().Family, Reference: referenceTo(object)})
		if err != nil {
			return nil, err
		}
		if export.Blocked != nil && export.Blocked.Reason == v1alpha1.ReasonScopeSinkDenied {
			l.warn(from, *export.Blocked)
		}
		exports = append(exports, export)
	}
	return exports, nil
}

// resolve reads the Secrets of the sinks that are not blocked.
func (l loader) resolve(exports []config.Export) (sinks []sink.Resolved) {
	for _, export := range exports {
		from := l.byKey[key{export.Family.Kind(), export.Reference}]
		if export.Blocked != nil {
			if export.Blocked.Reason == v1alpha1.ReasonSuspended {
				l.warn(from, config.Problem{Field: "spec.suspend", Message: export.Blocked.Message})
			}
			continue
		}
		resolved, err := sink.Resolve(export.Namespace, export.Name, export.Sink.Settings(), l.secret)
		resolved.Interval, resolved.Floor, resolved.MaxBytes = export.Interval, export.Floor, export.MaxBytes
		if err != nil {
			l.errors = append(l.errors, from.document.ErrorAt(secretField(resolved.Settings, l.files, export.Namespace), "%v", err))
		}
		sinks = append(sinks, resolved)
	}
	return sinks
}
