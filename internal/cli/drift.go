package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/kollect/kollect/internal/cli/render"
	"github.com/kollect/kollect/internal/cli/summary"
	"github.com/kollect/kollect/internal/drift"
	"github.com/kollect/kollect/internal/extract"
	"github.com/kollect/kollect/internal/printer"
	"github.com/kollect/kollect/internal/source/cluster"
	"github.com/kollect/kollect/internal/store"
)

type driftOptions struct {
	check drift.Options
	live  clusterFlags
	store storeFlags

	from, ignore       []string
	namespace, cluster string
	at                 time.Time
	format             string
	notCompared        bool
}

func newDriftCommand() *cobra.Command {
	var o driftOptions
	cmd := &cobra.Command{
		Use:   "drift --from PATH",
		Short: "Show where a cluster differs from its manifests",
		Long: `Compare manifests with a live cluster or, with --cluster, with what
"collect --all" recorded of one. It needs only the right to list.

An object is missing, changed, or with --extra, there without a manifest. What
could not be read is unknown. Defaults, what admission injects and what an
autoscaler sets are not drift. A Secret's data is neither read nor compared.

Exit codes: 0 in step and complete; 1 drift, or incomplete; 2 no answer.`,
		Example: `  kollect drift --from deploy/overlays/prod
  helm template shop ./chart | kollect drift --from - -n shop --extra
  kollect drift --from deploy/ --cluster prod --at 24h -o markdown
  kollect drift --from deploy/ --ignore /spec/replicas`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&o.from, "from", nil, "file, directory or kustomization of manifests, or - for standard input (repeatable)")
	flags.StringVarP(&o.namespace, "namespace", "n", "", "namespace of the manifests that name none (default the context's)")
	flags.BoolVar(&o.check.Extra, "extra", false, "also report objects of these kinds and namespaces that no manifest declares")
	flags.StringArrayVar(&o.ignore, "ignore", nil, "do not compare the field at this JSON `POINTER`, such as /spec/replicas (repeatable)")
	flags.StringArrayVar(&o.check.IgnoreManagers, "ignore-manager", nil, "do not report what the field manager of this `NAME` wrote (repeatable)")
	flags.StringSliceVar(&o.check.ScrubKeys, "scrub-keys", nil, "more keys whose values are redacted")
	flags.BoolVar(&o.notCompared, "not-compared", false, "also list the fields that could not be compared")
	flags.StringVar(&o.cluster, "cluster", "", "compare with the store's record of this cluster, and not with a live one")
	addTimeFlag(cmd, &o.at, "at", "with --cluster, compare with the cluster as it was then")
	addRecordsFlag(cmd, &o.format, printer.Markdown)
	o.live.add(cmd)
	o.store.addAddress(cmd)
	o.store.completeClusters(cmd, "cluster")
	cobra.CheckErr(cmd.MarkFlagRequired("from"))
	return cmd
}

func (o *driftOptions) run(cmd *cobra.Command) error {
	if err := cmp.Or(refuseEmpty(cmd, "from", "namespace", "cluster"), o.checkFlags(cmd)); err != nil {
		return err
	}
	if o.cluster != "" {
		return o.compareWithStore(cmd)
	}
	context, err := o.live.load()
	if err != nil {
		return err
	}
	client, err := cluster.New(context.REST)
	if err != nil {
		return err
	}
	o.namespace = cmp.Or(o.namespace, context.Namespace)
	return o.compare(cmd, drift.Live(client), func() string { return cmp.Or(context.Name, "the cluster") })
}

func (o *driftOptions) checkFlags(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	switch {
	case o.cluster == "" && (given("at") || given("store") || given("table")):
		return errors.New("--at, --store and --table ask the store: say which of its clusters with --cluster NAME")
	case o.cluster != "" && given("context"):
		return errors.New("--context reads a live cluster, and --cluster a recorded one: give only one")
	}
	for _, pointer := range o.ignore {
		if err := extract.CheckPointer(pointer); err != nil {
			return fmt.Errorf("--ignore %q: %w", pointer, err)
		}
		o.check.Ignore = append(o.check.Ignore, slices.Collect(jsontext.Pointer(pointer).Tokens()))
	}
	return nil
}

func (o *driftOptions) compareWithStore(cmd *cobra.Command) error {
	return o.store.ask(cmd, func(snapshot *store.Snapshot) error {
		recorded, err := drift.FromStore(cmd.Context(), snapshot, o.cluster, o.at)
		if err != nil {
			return err
		}
		err = o.compare(cmd, recorded, func() string {
			if recorded.ReadAt().IsZero() {
				return o.cluster
			}
			return o.cluster + " as read at " + store.Rounded(recorded.ReadAt())
		})
		if errors.Is(err, drift.ErrNotRecorded) {
			return fmt.Errorf("%s: %w: `kollect collect --all` records them", o.cluster, err)
		}
		return err
	})
}

// compare prints the answer. Against says what the manifests were compared with.
func (o *driftOptions) compare(cmd *cobra.Command, with drift.Cluster, against func() string) error {
	manifests, err := drift.ReadManifests(cmd.Context(), o.from, cmd.InOrStdin(), o.namespace)
	if err != nil {
		return fmt.Errorf("--from: %w", err)
	}
	for _, note := range manifests.Notes {
		summary.Note(stderr(cmd), "%s", note)
	}
	warn(cmd, manifests.Warnings...)
	printErrors(cmd, manifests.Errors)
	switch {
	case manifests.Unrendered, manifests.IsEmpty() && len(manifests.Errors) > 0:
		return errReported
	case manifests.IsEmpty():
		return errors.New("--from holds no object, so there is nothing to compare")
	}
	report, err := drift.Check(cmd.Context(), manifests, with, o.check)
	if err != nil {
		return err
	}
	findings := report.Findings
	if o.notCompared {
		findings = slices.Concat(findings, report.NotCompared)
	}
	if err := render.Drift(stdout(cmd), stderr(cmd), o.format, findings, render.DriftSummary(report, against())); err != nil {
		return err
	}
	return findingsIf(len(report.Findings) > 0 || !report.Complete())
}
