// Package cli is the kollect command. Each subcommand has a file: flags in, one
// call, output out. Flags that several take are in the files named *flags.go.
package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// Exit codes.
const (
	exitComplete = 0
	exitFindings = 1
	exitFailed   = 2
)

// A command that has already said what is wrong returns one of these. Any
// other error is printed, and gives exitFailed.
var (
	// errFindings: done, but coverage is incomplete, a sink failed, or a check
	// found something.
	errFindings = errors.New("done, with findings")
	// errReported: bad usage or configuration, or nothing could be done.
	errReported = errors.New("failed")
)

func findingsIf(found bool) error {
	if found {
		return errFindings
	}
	return nil
}

// Main runs the process's command line and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	root := NewRoot()
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl kollect"}
	}
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return exitComplete
	case errors.Is(err, errFindings):
		return exitFindings
	case errors.Is(err, context.Canceled) && ctx.Err() != nil:
		stderr(root).Errorf("interrupted")
	case !errors.Is(err, errReported):
		stderr(root).Errorf("%v", err)
	}
	return exitFailed
}

// NewRoot returns the command with all its subcommands.
func NewRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "kollect",
		Short: "A Kubernetes inventory that says what it could not read",
		Long: `kollect records what runs in Kubernetes clusters, with the attributes that you choose.

Exit codes: 0 done and complete; 1 done, but something could not be read or
written, or a check found something; 2 bad usage, or nothing could be done.`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return errors.Join(err, errors.New("see '"+cmd.CommandPath()+" --help'"))
	})
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Collecting", newCollectCommand(), newIngestCommand(), newInitCommand(), newProfilesCommand(), newEvalCommand(), newValidateCommand())
	group("Asking the store", newGetCommand(), newDescribeCommand(), newImagesCommand(), newChangesCommand(), newReportCommand(),
		newDiffCommand(), newHistoryCommand(), newSQLCommand(), newCoverageCommand(), newStoreCommand())
	group("Comparing with manifests", newDriftCommand())
	group("Sharing the answers", newServeCommand(), newMCPCommand(), newNotifyCommand())
	group("Running in a cluster", newOperatorCommand(), newCRDsCommand())
	group("Around the inventory", newResourcesCommand(), newRunCommand(), newServicesCommand(), newDependenciesCommand(), newProbesCommand())
	root.AddCommand(newVersionCommand())
	return root
}

// withVerbs makes a command that only holds others.
func withVerbs(cmd *cobra.Command, verbs ...*cobra.Command) *cobra.Command {
	// Without these two, a misspelt verb would succeed.
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(verbs...)
	return cmd
}
