# Enters this node in the ConfigMap parbake-addons. Builds have no date, so the cluster keeps their order:
#   current      the revision whose add-ons the cluster is to have
#   applied      the same, once it has them
#   superseded   the revisions that it has moved on from
#   tokens       the ids of the pools' tokens that are valid
#   node.NAME    the revision of that node's image
# $registered lists those of the nodes that still exist. $fresh is true on a node that has just been imaged.
def words: [. // "" | splits("\\s+") | select(. != "")];

env.REVISION as $own
| (env.TOKENS | split(",")) as $own_tokens
| .data |= (
	($fresh or .["node." + env.NODE_NAME] != $own) as $reimaged
	| .["node." + env.NODE_NAME] = $own
	| . as $data
	| all(env.PEERS, $registered | words[]; $data["node." + .] == $own) as $unanimous
	| all(.superseded | words[]; . != $own) as $unseen

	| if .current != $own and ($unseen or $unanimous) then
		# A newer image, or a rollback of the whole control plane.
		.superseded = ((.superseded | words) - [$own] + (.current | words) | join(" "))
		| .current = $own
		| .applied = ""
		| .tokens = ($own_tokens | join(" "))
	elif $unanimous then
		.tokens = ($own_tokens | join(" "))
	elif .current != $own and $reimaged then
		# An earlier image may be a mistake, or the result of removing a pool. Only revoking is safe in both cases.
		.tokens = (.tokens | words | map(select(IN($own_tokens[]))) | join(" "))
	else
		.
	end
)
