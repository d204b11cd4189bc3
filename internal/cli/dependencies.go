package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kollect/kollect/internal/addon/shims"
	"github.com/kollect/kollect/internal/printer"
)

func newDependenciesCommand() *cobra.Command {
	return withVerbs(&cobra.Command{
		Use:   "dependencies",
		Short: "Give what the cluster needs from outside a Service each",
		Long: `A product declares what it needs from outside the cluster, and why, in
**/dependencies/<id>.yaml. An installation's file gives the addresses. Each
dependency with an address becomes a shim: a Service with explicit endpoints.`,
	}, newDependenciesListCommand(), newDependenciesRenderCommand(), newDependenciesApplyCommand(), newDependenciesCheckCommand())
}

func newDependenciesListCommand() *cobra.Command {
	var flags productFlags
	var output, clusterDomain string
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List this installation's dependencies, offline",
		Example: "  kollect dependencies list --dir product --installation site.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			set, err := flags.dependencies(cmd)
			if err != nil {
				return err
			}
			return printer.List(stdout(cmd), output, set.List(clusterDomain), []string{"NAME", "DNS NAME", "ADDRESS", "WHY", "NEEDED BY"}, func(r shims.Summary) []string {
				return []string{r.Name, r.DNSName, strings.Join(r.Addresses, ","), r.Why, strings.Join(r.NeededBy, ",")}
			})
		},
	}
	flags.addFiles(cmd)
	addClusterDomainFlag(cmd, &clusterDomain)
	addRecordsFlag(cmd, &output)
	return cmd
}

func newDependenciesRenderCommand() *cobra.Command {
	var flags productFlags
	var owner string
	cmd := &cobra.Command{
		Use:     "render",
		Short:   "Print each shim's Service, Endpoints and EndpointSlices",
		Example: "  kollect dependencies render --dir product --installation site.yaml > shims.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			set, err := flags.dependencies(cmd)
			if err != nil {
				return err
			}
			if err := flags.resolveSecrets(cmd, set); err != nil {
				return err
			}
			return set.Render(stdout(cmd), owner)
		},
	}
	flags.add(cmd)
	addOwnerFlag(cmd, &owner, "label the shims with this owner")
	return cmd
}

func newDependenciesApplyCommand() *cobra.Command {
	var flags productFlags
	var options shims.ApplyOptions
	var output string
	cmd := &cobra.Command{
		Use:   "apply",
		Short: "Create and update the shims in a cluster",
		Example: `  kollect dependencies apply --dir product --installation site.yaml --dry-run
  kollect dependencies apply --dir product --installation site.yaml --owner product --prune`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if options.Prune && (flags.installation == "" || options.Owner == "") {
				return errors.New("--prune needs --installation and --owner, to know what is wanted and what is yours")
			}
			set, err := flags.dependencies(cmd)
			if err != nil {
				return err
			}
			if len(set.Dependencies) == 0 && !options.Prune {
				stderr(cmd).Printf("no dependency has an address: nothing to apply\n")
				return printOutcomes(cmd, output, nil)
			}
			cluster, err := flags.connect()
			if err != nil {
				return err
			}
			outcomes, err := cluster.Apply(cmd.Context(), set, options)
			if err != nil {
				return err
			}
			if options.DryRun {
				defer stderr(cmd).Printf("dry run: nothing was changed\n")
			}
			return printOutcomes(cmd, output, outcomes)
		},
	}
	flags.add(cmd)
	addOwnerFlag(cmd, &options.Owner, "label the shims with this owner, and leave those of other owners alone")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "have the server check each change, and make none")
	cmd.Flags().BoolVar(&options.Prune, "prune", false, "remove this owner's shims that are no longer wanted")
	cmd.Flags().BoolVar(&options.CreateNamespaces, "create-namespaces", false, "create the namespaces that are missing")
	addRecordsFlag(cmd, &output)
	return cmd
}

func newDependenciesCheckCommand() *cobra.Command {
	var flags productFlags
	var output, owner string
	cmd := &cobra.Command{
		Use:     "check",
		Short:   "Find missing, drifted and undeclared shims",
		Example: "  kollect dependencies check --dir product --installation site.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			set, err := flags.dependencies(cmd)
			if err != nil {
				return err
			}
			cluster, err := flags.connect()
			if err != nil {
				return err
			}
			return printOutcomes(cmd, output, cluster.Check(cmd.Context(), set, owner))
		},
	}
	flags.add(cmd)
	addOwnerFlag(cmd, &owner, "expect this owner, and pass over the shims of other owners")
	addRecordsFlag(cmd, &output)
	return cmd
}

func printOutcomes(cmd *cobra.Command, output string, outcomes []shims.Outcome) error {
	err := printer.List(stdout(cmd), output, outcomes, []string{"SHIM", "STATE", "DETAIL"}, func(o shims.Outcome) []string {
		return []string{o.Shim, string(o.State), o.Detail}
	})
	if err != nil || !slices.ContainsFunc(outcomes, func(o shims.Outcome) bool { return o.State.IsProblem() }) {
		return err
	}
	failed := 0
	for _, outcome := range outcomes {
		if outcome.State == shims.Failed {
			failed++
			stderr(cmd).Errorf("%s: %s", outcome.Shim, outcome.Detail)
		}
	}
	if failed == len(outcomes) {
		return errReported
	}
	return errFindings
}
