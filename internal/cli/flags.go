package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kollect/kollect/internal/printer"
	"github.com/kollect/kollect/internal/source/kubeconfig"
)

// clusterFlags are kubectl's flags for choosing one cluster.
type clusterFlags struct {
	kubeconfig, context string
}

func (f *clusterFlags) add(cmd *cobra.Command) {
	addKubeconfigFlag(cmd, &f.kubeconfig)
	addNonEmptyFlag(cmd, &f.context, "context", "kubeconfig context (default the current one)")
	completeContexts(cmd, &f.kubeconfig)
}

func (f *clusterFlags) load() (kubeconfig.Context, error) {
	return kubeconfig.Load(f.kubeconfig, f.context)
}

func addKubeconfigFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "kubeconfig", "", "kubeconfig file (default $KUBECONFIG, then ~/.kube/config)")
}

func completeContexts(cmd *cobra.Command, path *string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("context", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		names, _ := kubeconfig.Match(*path, []string{"*"}) // with no kubeconfig there is nothing to offer
		return names, cobra.ShellCompDirectiveNoFileComp
	}))
}

// checkedText is a flag that refuses some texts.
type checkedText struct {
	value *string
	check func(string) error
}

func (c checkedText) String() string { return *c.value }
func (c checkedText) Type() string   { return "string" }

func (c checkedText) Set(text string) error {
	*c.value = text
	return c.check(text)
}

// addNonEmptyFlag adds a flag that says where to act, so that an unset shell
// variable must not choose the default.
func addNonEmptyFlag(cmd *cobra.Command, value *string, name, usage string) {
	cmd.Flags().Var(checkedText{value, func(text string) error {
		if text == "" {
			return fmt.Errorf("--%s is empty", name)
		}
		return nil
	}}, name, usage)
}

// addChoiceFlag adds a flag that takes one of a few words, and whose default
// is what value holds now.
func addChoiceFlag(cmd *cobra.Command, value *string, name, shorthand, usage string, allowed ...string) {
	words := strings.Join(allowed, ", ")
	cmd.Flags().VarP(checkedText{value, func(word string) error {
		if !slices.Contains(allowed, word) {
			return fmt.Errorf("use one of %s", words)
		}
		return nil
	}}, name, shorthand, usage+": "+words)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
}

// addRecordsFlag adds -o to a command that prints a list of records.
func addRecordsFlag(cmd *cobra.Command, output *string, moreFormats ...string) {
	*output = printer.Table
	addChoiceFlag(cmd, output, "output", "o", "format", append(printer.Formats(), moreFormats...)...)
}

// refuseEmpty keeps an unset shell variable from lifting a filter, or from
// choosing the default.
func refuseEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flag(name); flag.Changed && slices.Contains([]string{"", "[]", `[""]`}, flag.Value.String()) {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
}
