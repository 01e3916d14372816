// Package project opens a cluster file with its lock and its secrets, and gives each
// node's config. The parbake command is built on it, so a program gets the same bytes
// under the same rules. It never uses the network.
//
// # Files
//
// Beside cluster.yaml stand two files that parbake makes:
//
//   - cluster.secrets.yaml holds the cluster's keys, and is kept out of git.
//   - cluster.lock pins the versions, the digests of downloads and the identity of those keys.
//
// [Open], [Validate], [Project.Preview] and [Project.Reveal] only read. The methods that give
// real configs or keys create both files on a cluster's first use, once every node has passed
// its checks, and bring the lock up to date later on. A cluster whose lock names keys gets
// others only by a rotation, and only [Project.ReplaceSecrets] and [Renewal.Save] write over a secrets file.
//
// # Problems
//
// What is wrong with an input is a [diag.Problem], with its position and its remedy. Each goes to
// [Options].Report. If one stops the work, the call also returns an [*Error]. Any other error is
// about the call itself, such as an unknown node or a file that cannot be written.
package project
