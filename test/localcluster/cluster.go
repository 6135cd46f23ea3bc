// Package localcluster runs a real control plane on loopback, for the tests,
// the demo and the benchmark. It has no nodes and no controllers.
package localcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/resourcegroup-operator/resourcegroup-operator/api/v1alpha1"
	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/text"
)

// ListMode is how informers get their first listing from the server.
type ListMode string

// The list modes. The zero value takes what the installed etcd allows.
const (
	Stream ListMode = "stream"
	List   ListMode = "list"
)

func (m ListMode) configure(server *envtest.APIServer) {
	server.Configure().Set("feature-gates", fmt.Sprintf("WatchList=%t", m == Stream))
}

// Options configure a cluster.
type Options struct {
	Mode ListMode
	// AuditPolicy, if set, turns on audit logging to the cluster's AuditLog.
	AuditPolicy string
	// EtcdFlags are added to etcd's own.
	EtcdFlags map[string]string
	// GCPercent, if set, is the GOGC of the servers and of shell commands. An operator does not get it.
	GCPercent int
}

// Cluster is a running kube-apiserver and etcd.
type Cluster struct {
	// Config, Client and Kubeconfig all act as an administrator.
	Config     *rest.Config
	Client     client.WithWatch
	Kubeconfig string
	// Root is the checkout, and Assets holds kubectl.
	Root, Assets string
	// Dir is for scratch files. It is removed when the cluster stops.
	Dir string

	env    *envtest.Environment
	reaper *reaper
	// gogc is GOGC for the servers and for shell commands. Empty means Go's default.
	gogc string
}

// Start starts a cluster. It ends at Stop, or with this process.
func Start(options Options) (_ *Cluster, err error) {
	c := &Cluster{gogc: os.Getenv("GOGC")}
	if options.GCPercent != 0 {
		c.gogc = strconv.Itoa(options.GCPercent)
	}
	if c.Root, c.Assets, err = findAssets(string(options.Mode)); err != nil {
		return nil, err
	}
	if c.reaper, err = startReaper(); err != nil {
		return nil, err
	}
	c.Dir = c.reaper.dir
	defer func() {
		if err != nil {
			c.Stop()
		}
	}()
	if c.env, err = c.environment(options); err != nil {
		return nil, err
	}
	if c.Config, err = c.env.Start(); err != nil {
		return nil, fmt.Errorf("starting the control plane: %w", err)
	}
	c.Config.QPS, c.Config.WarningHandlerWithContext = -1, rest.NoWarnings{}
	if c.Kubeconfig, err = c.WriteKubeconfig(c.Config); err != nil {
		return nil, err
	}
	c.Client, err = NewClient(c.Config)
	return c, err
}

// NewClient returns a client that knows the built-in types and ResourceGroup.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}

func findAssets(variant string) (root, assets string, err error) {
	gomod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", "", fmt.Errorf("finding the checkout: %w", err)
	}
	root = filepath.Dir(strings.TrimSpace(string(gomod)))
	script := exec.Command(filepath.Join(root, "hack", "assets.sh"), variant)
	script.Stderr = os.Stderr
	dir, err := script.Output()
	if err != nil {
		return "", "", fmt.Errorf("finding kube-apiserver, etcd and kubectl: %w", err)
	}
	return root, strings.TrimSpace(string(dir)), nil
}

func (c *Cluster) environment(options Options) (*envtest.Environment, error) {
	server := &envtest.APIServer{Path: c.reaper.wrapper("kube-apiserver"), CertDir: filepath.Join(c.Dir, "certs")}
	etcd := &envtest.Etcd{Path: c.reaper.wrapper("etcd"), DataDir: filepath.Join(c.Dir, "data")}
	err := errors.Join(
		c.reaper.wrap(c.Assets, "kube-apiserver", c.gogc),
		c.reaper.wrap(c.Assets, "etcd", c.gogc),
		os.Mkdir(server.CertDir, 0o700))

	flags := server.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	if options.Mode != "" {
		options.Mode.configure(server)
	}
	if options.AuditPolicy != "" {
		policy := filepath.Join(c.Dir, "audit-policy.yaml")
		err = errors.Join(err, os.WriteFile(policy, []byte(options.AuditPolicy), 0o600))
		flags.Set("audit-policy-file", policy).Set("audit-log-path", c.AuditLog())
	}
	for name, value := range options.EtcdFlags {
		etcd.Configure().Set(name, value)
	}
	return &envtest.Environment{
		ControlPlane:             envtest.ControlPlane{APIServer: server, Etcd: etcd, KubectlPath: filepath.Join(c.Assets, "kubectl")},
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: 2 * time.Minute,
	}, err
}

// AuditLog is the path of the server's audit log.
func (c *Cluster) AuditLog() string { return filepath.Join(c.Dir, "audit.log") }

// Stop ends every process that the cluster started, and removes its files.
func (c *Cluster) Stop() { c.reaper.reap() }

// KillAPIServer ends the API server as a crash would.
func (c *Cluster) KillAPIServer() error { return c.reaper.kill("kube-apiserver") }

// StartAPIServer brings back a killed API server, at the same address.
func (c *Cluster) StartAPIServer() error { return c.env.ControlPlane.APIServer.Start() }

// StartScheduler runs a real kube-scheduler until the cluster stops. It places Pods on whatever Node objects there are.
func (c *Cluster) StartScheduler() error {
	path, err := c.tool("kube-scheduler")
	if err != nil {
		return err
	}
	if err := c.reaper.wrap(filepath.Dir(path), "kube-scheduler", c.gogc); err != nil {
		return err
	}
	scheduler := exec.Command(c.reaper.wrapper("kube-scheduler"), "--kubeconfig="+c.Kubeconfig, "--leader-elect=false", "--secure-port=0", "--kube-api-qps=1000")
	if err := scheduler.Start(); err != nil {
		return fmt.Errorf("starting kube-scheduler: %w", err)
	}
	go func() { _ = scheduler.Wait() }() // The reaper kills it.
	return nil
}

// WriteKubeconfig writes a kubeconfig for config, and returns its path.
func (c *Cluster) WriteKubeconfig(config *rest.Config) (string, error) {
	file, err := os.CreateTemp(c.Dir, "kubeconfig-")
	if err != nil {
		return "", err
	}
	return file.Name(), errors.Join(file.Close(), clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: "local",
		Contexts:       map[string]*clientcmdapi.Context{"local": {Cluster: "local", AuthInfo: "local"}},
		Clusters:       map[string]*clientcmdapi.Cluster{"local": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{
			"local": {ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken},
		},
	}, file.Name()))
}

// Shell returns a shell command that runs in the checkout, with the cluster's
// kubectl and then bin on its PATH.
func (c *Cluster) Shell(ctx context.Context, bin, script string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash", "-o", "pipefail", "-c", script)
	cmd.Dir = c.Root
	cmd.Env = append(os.Environ(), "KUBECONFIG="+c.Kubeconfig, "KUBECACHEDIR="+filepath.Join(c.Dir, "cache"), "GOGC="+c.gogc,
		"PATH="+text.Join(string(os.PathListSeparator), c.Assets, bin, os.Getenv("PATH")))
	return cmd
}

// OldestHelm stands for the oldest version that the docs promise.
const OldestHelm = 0

// Helm returns the shell words that run Helm 3 or 4, with none of the user's own settings.
func (c *Cluster) Helm(major int) (string, error) {
	version := strconv.Itoa(major)
	if major == OldestHelm {
		version = "oldest"
	}
	path, err := c.tool("helm-" + version)
	return fmt.Sprintf("env HELM_CACHE_HOME=%[1]q HELM_CONFIG_HOME=%[1]q HELM_DATA_HOME=%[1]q %[2]q", filepath.Join(c.Dir, "helm"), path), err
}

// tool returns the path of a program of hack/tool.sh.
func (c *Cluster) tool(name string) (string, error) {
	script := exec.Command(filepath.Join(c.Root, "hack", "tool.sh"), name)
	script.Stderr = os.Stderr
	path, err := script.Output()
	if err != nil {
		return "", fmt.Errorf("finding %s: %w", name, err)
	}
	return strings.TrimSpace(string(path)), nil
}

// Install applies a kustomization, and first the CRDs, since no operator Pod runs to create them. It returns kubectl's output.
func (c *Cluster) Install(ctx context.Context, kustomization string) (string, error) {
	out, err := c.Shell(ctx, "", "kubectl apply -k config/crd && kubectl apply -k "+kustomization+
		" && until kubectl get resourcegroups >/dev/null 2>&1; do [ $((++tries)) -lt 300 ] || exit 1; sleep 0.1; done").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("installing %s: %w: %s", kustomization, err, out)
	}
	return string(out), nil
}

// As returns the config of a ServiceAccount, with only its own permissions.
func (c *Cluster) As(ctx context.Context, namespace, name string) (*rest.Config, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(7 * 24 * 3600))}}
	if err := c.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return nil, fmt.Errorf("getting a token for %s/%s: %w", namespace, name, err)
	}
	config := rest.AnonymousClientConfig(c.Config)
	config.BearerToken = request.Status.Token
	return config, nil
}

// AsOperator returns the config of the operator's installed ServiceAccount.
func (c *Cluster) AsOperator(ctx context.Context) (*rest.Config, error) {
	return c.As(ctx, "resourcegroup-system", "resourcegroup-operator")
}
