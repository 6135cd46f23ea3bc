package command

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/helmrun"
)

func (a *app) helmCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:                "helm ARGUMENTS...",
		Short:              "Run helm, and end an install or an upgrade early, with its cause, if it cannot succeed",
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			helm := &helmrun.Helm{IOStreams: a.IOStreams, Path: cmp.Or(os.Getenv("HELM_BIN"), "helm")}
			return helm.Run(cmd.Context(), args)
		},
	}
	cmd.SetHelpFunc(func(*cobra.Command, []string) { fmt.Fprint(a.Out, helmrun.Help()) })
	return cmd
}
