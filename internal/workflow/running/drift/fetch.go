package drift

import (
	_ "embed"
	"path"
	"regexp"
	"slices"
	"strings"

	ignition "github.com/coreos/ignition/v2/config/v3_4/types"

	"github.com/parbake/parbake/internal/part/downloads"
	"github.com/parbake/parbake/internal/part/envfile"
	"github.com/parbake/parbake/internal/part/inline"
	"github.com/parbake/parbake/internal/workflow/running/remote"
	"github.com/parbake/parbake/internal/workflow/running/transaction"
)

var (
	//go:embed append.sh
	appendScript string
	//go:embed fetch-file.sh
	fetchFileScript string
	//go:embed fetch-programs.sh
	fetchProgramsScript string
)

// The kit holds what the new config downloads with, none of which the node uses yet.
const (
	kit         = transaction.Scratch + "/kit"
	environment = kit + "/environment"
)

func appendTo(file string, data []byte, otherFiles ...string) remote.Command {
	return remote.Command{Script: appendScript, Args: append([]string{file}, otherFiles...), Input: data}
}

// trustStores are those of Flatcar's update-ca-certificates, and of Fedora's update-ca-trust(8).
var trustStores = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"}

// prepareNetwork gives curl the new config's proxy and authorities.
func (w *Wanted) prepareNetwork() []remote.Command {
	var authorities []byte
	for _, at := range sortedKeys(w.entries) {
		if path.Dir(at) == w.os.CADir {
			authorities = append(append(authorities, w.Contents(at)...), '\n')
		}
	}
	for _, ca := range w.config.Ignition.Security.TLS.CertificateAuthorities {
		if pem, err := inline.Read(ca); err == nil {
			authorities = append(append(authorities, pem...), '\n')
		}
	}
	settings := w.Contents("/etc/parbake/proxy.env")
	if authorities == nil {
		return []remote.Command{appendTo(environment, settings)}
	}
	const bundle = kit + "/authorities.pem"
	return []remote.Command{
		appendTo(bundle, authorities, trustStores...),
		appendTo(environment, append(settings, envfile.Line("CURL_CA_BUNDLE", bundle)...)),
	}
}

// downloadedDir is where Prepare leaves the programs of one line.
func downloadedDir(line downloads.Line) string {
	return transaction.Scratch + "/programs/" + path.Base(line.Stamp())
}

// fetchPrograms runs the new config's own downloader, on a list that leads into the scratch folder.
func (w *Wanted) fetchPrograms(lines []downloads.Line) []remote.Command {
	if len(lines) == 0 {
		return nil
	}
	var list []byte
	for _, line := range lines {
		_, name := path.Split(line.Target)
		line.Target = downloadedDir(line) + "/" + name
		list = append(list, line.String()...)
	}
	commands := []remote.Command{
		appendTo(kit+"/downloads", list),
		appendTo(kit+"/parbake-download", w.Contents(w.os.BinDir+"/parbake-download")),
	}
	origin := ""
	if reader := w.Contents(w.os.BinDir + "/parbake-payload"); reader != nil {
		origin = downloads.Origin(w.cluster.Artifacts.Mirror)
		commands = append(commands, appendTo(kit+"/parbake-payload", reader))
	}
	return append(commands, remote.Script(fetchProgramsScript, kit, transaction.Scratch+"/programs", origin))
}

// fetchedCopy is where Prepare leaves a snippet's remote file.
func fetchedCopy(at string) string { return transaction.Scratch + "/files/" + sha256Of([]byte(at)) }

// Ignition also has s3, arn and gs, for which it logs in as the machine.
var curlSchemes = regexp.MustCompile(`^(?i:https?|tftp)://`)

func canFetch(parts []part) bool {
	return !slices.ContainsFunc(parts, func(p part) bool {
		return p.remote != nil && !curlSchemes.MatchString(*p.remote.Source)
	})
}

func fetchFile(at string, parts []part) (commands []remote.Command) {
	for _, p := range parts {
		if p.remote == nil {
			commands = append(commands, appendTo(fetchedCopy(at), p.data))
			continue
		}
		compression, hash := value(p.remote.Compression), value(p.remote.Verification.Hash)
		commands = append(commands, remote.Command{
			Script: fetchFileScript,
			Args:   []string{environment, fetchedCopy(at), at, compression, hash},
			Input:  curlSettings(p.remote),
		})
	}
	return commands
}

// Source: --config in curl(1).
var curlEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`)

// curlSettings keeps a URL and its headers, which may be secret, off curl's command line.
func curlSettings(r *ignition.Resource) []byte {
	settings := `url = "` + curlEscaper.Replace(*r.Source) + "\"\n"
	for _, header := range r.HTTPHeaders {
		settings += `header = "` + curlEscaper.Replace(header.Name+": "+value(header.Value)) + "\"\n"
	}
	return []byte(settings)
}
