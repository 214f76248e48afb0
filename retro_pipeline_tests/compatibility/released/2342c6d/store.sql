BEGIN TRANSACTION;
CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL PRIMARY KEY);
INSERT INTO "alembic_version" VALUES('0006');
CREATE TABLE alerts (
	alert_id TEXT NOT NULL, 
	batch_number BIGINT NOT NULL, 
	kind TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	message TEXT NOT NULL, 
	action TEXT NOT NULL, 
	session_ids TEXT NOT NULL, 
	failure_ids TEXT NOT NULL, 
	learning_keys TEXT NOT NULL, 
	PRIMARY KEY (alert_id)
);
INSERT INTO "alerts" VALUES('alert-fb556475',2,'recurring_issue','pat-df2160c82d','“The tests failed on a missing column” has now come up in 4 sessions.','Run `make migrate` after changing a model.','["s000","s006","s012","s018"]','["fail-c4ed00f54135d7","fail-502bb7c43a371e","fail-964067454d4b73"]','[]');
INSERT INTO "alerts" VALUES('alert-9be58768',3,'recurring_issue','pat-79d8ac1869','“Calls `git` with `--no-stat`, an option that it refuses” has now come up in 4 sessions.','Tell the agent not to pass `--no-stat` to `git`. In 4 of 4 cases it went away after the agent ran `git show --no-patch` instead.','["s003","s012","s021","s030"]','["fail-f9754b98b95ae4","fail-a052bd0e327476"]','[]');
INSERT INTO "alerts" VALUES('alert-fd13b70d',3,'recurring_issue','pat-1d64d809d6','“The browser tests could not start” has now come up in 3 sessions.','Stop the dev server before `make e2e`.','["s000","s018","s027"]','["fail-403a0a3386ad43"]','[]');
INSERT INTO "alerts" VALUES('alert-1273c9a6',3,'recurring_issue','pat-c9172b147c','“The invoice PDF had empty boxes” has now come up in 3 sessions.','Run `make fonts` before rendering a PDF.','["s000","s012","s024"]','["fail-500b086b7bb939"]','[]');
INSERT INTO "alerts" VALUES('alert-c2d8944d',3,'recurring_issue_rate','rate','Of the batch''s distinct failures, 100% (6 of 6; 61–100%) belong to a recurring issue; the limit is 25%.','Start with “The tests failed on a missing column”. Run `make migrate` after changing a model.','["s021","s024","s027","s030"]','["fail-b4c4b876e67dd0","fail-1d906c44dac53d","fail-f9754b98b95ae4","fail-a052bd0e327476","fail-403a0a3386ad43","fail-500b086b7bb939"]','[]');
INSERT INTO "alerts" VALUES('alert-766031ef',4,'application_rate','rate','An earlier learning was applied in 20% (3 of 15; 7–45%) of the recent sessions for which one was due; the minimum is 50%.','Retire the lessons that the agent gets and has no use for; the dashboard shows how often each is applied.','["s003","s006","s015","s018","s021","s024","s030","s033","s036","s039","s045","s048"]','[]','["lrn-10161462d06d46","lrn-09553d8c25cb8f"]');
INSERT INTO "alerts" VALUES('alert-091b85c5',5,'application_rate','rate','An earlier learning was applied in 20% (4 of 20; 8–42%) of the recent sessions for which one was due; the minimum is 50%.','Retire the lessons that the agent gets and has no use for; the dashboard shows how often each is applied.','["s003","s006","s015","s018","s021","s024","s030","s033","s036","s039","s045","s048","s051","s054","s060","s063"]','[]','["lrn-10161462d06d46","lrn-09553d8c25cb8f"]');
INSERT INTO "alerts" VALUES('alert-9ce79ec6',6,'application_rate','rate','An earlier learning was applied in 19% (4 of 21; 8–40%) of the recent sessions for which one was due; the minimum is 50%.','Put the learnings that were missed where the agent reads them: run `retro init`, or use CLAUDE.md.','["s003","s006","s015","s018","s021","s024","s030","s033","s036","s039","s045","s048","s051","s054","s060","s063","s066"]','[]','["lrn-10161462d06d46","lrn-09553d8c25cb8f"]');
CREATE TABLE application_rates (
	batch_number BIGINT NOT NULL, 
	learning_application_rate DOUBLE, 
	recent TEXT NOT NULL, 
	recorded_sessions BIGINT NOT NULL, 
	applied_in TEXT NOT NULL, 
	missed_in TEXT NOT NULL, 
	other_citing_sessions BIGINT NOT NULL, 
	unknown_citations TEXT NOT NULL, 
	learnings_total BIGINT NOT NULL, 
	learnings_applied BIGINT NOT NULL, 
	pool_citations BIGINT NOT NULL, 
	pool_size_sum BIGINT NOT NULL, 
	PRIMARY KEY (batch_number)
);
INSERT INTO "application_rates" VALUES(1,0.0,'{"count":0,"total":1,"value":0.0,"low":0.0,"high":0.7935}',2,'[]','{"s003":"lrn-10161462d06d46"}',0,'[]',3,0,0,1);
INSERT INTO "application_rates" VALUES(2,0.25,'{"count":1,"total":5,"value":0.2,"low":0.0362,"high":0.6245}',4,'["s012"]','{"s006":"lrn-10161462d06d46","s015":"lrn-10161462d06d46","s018":"lrn-10161462d06d46"}',0,'[]',6,1,1,20);
INSERT INTO "application_rates" VALUES(3,0.2,'{"count":2,"total":10,"value":0.2,"low":0.0567,"high":0.5098}',5,'["s027"]','{"s021":"lrn-10161462d06d46","s024":"lrn-10161462d06d46","s030":"lrn-10161462d06d46","s033":"lrn-10161462d06d46"}',0,'[]',8,1,2,55);
INSERT INTO "application_rates" VALUES(4,0.2,'{"count":3,"total":15,"value":0.2,"low":0.0705,"high":0.4519}',5,'["s042"]','{"s036":"lrn-10161462d06d46","s039":"lrn-10161462d06d46","s045":"lrn-09553d8c25cb8f","s048":"lrn-09553d8c25cb8f"}',0,'[]',9,1,3,98);
INSERT INTO "application_rates" VALUES(5,0.2,'{"count":4,"total":20,"value":0.2,"low":0.0807,"high":0.416}',5,'["s057"]','{"s051":"lrn-09553d8c25cb8f","s054":"lrn-10161462d06d46","s060":"lrn-10161462d06d46","s063":"lrn-10161462d06d46"}',0,'[]',9,1,4,143);
INSERT INTO "application_rates" VALUES(6,0.0,'{"count":4,"total":21,"value":0.1905,"low":0.0767,"high":0.4}',1,'[]','{"s066":"lrn-10161462d06d46"}',0,'[]',10,1,4,152);
CREATE TABLE batch_plan (
	batch_number BIGINT NOT NULL, 
	is_full BOOLEAN NOT NULL, 
	first_position BIGINT NOT NULL, 
	last_position BIGINT NOT NULL, 
	timestamp DATETIME NOT NULL, 
	policy_id TEXT NOT NULL, 
	PRIMARY KEY (batch_number)
);
INSERT INTO "batch_plan" VALUES(1,1,1,5,'2026-01-05 12:00:00.000000','dc4de876');
INSERT INTO "batch_plan" VALUES(2,1,6,10,'2026-01-06 03:00:00.000000','dc4de876');
INSERT INTO "batch_plan" VALUES(3,1,11,15,'2026-01-06 18:00:00.000000','9fad8fc3');
INSERT INTO "batch_plan" VALUES(4,1,16,20,'2026-01-07 09:00:00.000000','9fad8fc3');
INSERT INTO "batch_plan" VALUES(5,1,21,25,'2026-01-08 00:00:00.000000','9fad8fc3');
INSERT INTO "batch_plan" VALUES(6,0,26,26,'2026-01-08 03:00:00.000000','9fad8fc3');
CREATE TABLE citations (
	session_id TEXT NOT NULL, 
	learning_key TEXT NOT NULL, 
	batch_number BIGINT NOT NULL, 
	PRIMARY KEY (session_id, learning_key)
);
INSERT INTO "citations" VALUES('s012','lrn-10161462d06d46',2);
INSERT INTO "citations" VALUES('s027','lrn-10161462d06d46',3);
INSERT INTO "citations" VALUES('s042','lrn-10161462d06d46',4);
INSERT INTO "citations" VALUES('s057','lrn-10161462d06d46',5);
CREATE TABLE crew_tasks (
	session_id TEXT NOT NULL, 
	number BIGINT NOT NULL, 
	title TEXT NOT NULL, 
	persona TEXT, 
	model TEXT, 
	succeeded BOOLEAN, 
	quality TEXT, 
	retries BIGINT, 
	failure_patterns TEXT NOT NULL, 
	PRIMARY KEY (session_id, number)
);
INSERT INTO "crew_tasks" VALUES('cmd_001',1,'Add the codes','coder','sonnet',0,'YELLOW',0,'["abnormal status","degraded quality","incomplete"]');
CREATE TABLE deliveries (
	session_id TEXT NOT NULL, 
	item_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	route TEXT NOT NULL, 
	drawn_at DATETIME NOT NULL, 
	withheld BOOLEAN NOT NULL, 
	probability DOUBLE NOT NULL, 
	holdout_rate DOUBLE NOT NULL, 
	is_control BOOLEAN NOT NULL, 
	path TEXT NOT NULL, 
	line BIGINT NOT NULL, 
	PRIMARY KEY (session_id, item_id)
);
INSERT INTO "deliveries" VALUES('s036','les-e6253c91b1','lesson','start','2026-12-29 03:33:34.242000',0,0.3,0.3,0,'.claude/retro/spool/s036.jsonl',2);
INSERT INTO "deliveries" VALUES('s036','les-2f8a94917a','lesson','start','2026-12-29 03:33:34.242000',0,0.3,0.3,0,'.claude/retro/spool/s036.jsonl',3);
INSERT INTO "deliveries" VALUES('s036','les-44c3a5443d','lesson','start','2026-12-29 03:33:34.242000',0,0.3,0.3,0,'.claude/retro/spool/s036.jsonl',4);
INSERT INTO "deliveries" VALUES('s039','les-e6253c91b1','lesson','start','2026-12-29 03:33:34.325000',0,0.3,0.3,0,'.claude/retro/spool/s039.jsonl',2);
INSERT INTO "deliveries" VALUES('s039','les-2f8a94917a','lesson','start','2026-12-29 03:33:34.325000',0,0.3,0.3,0,'.claude/retro/spool/s039.jsonl',3);
INSERT INTO "deliveries" VALUES('s039','les-44c3a5443d','lesson','start','2026-12-29 03:33:34.325000',1,0.3,0.3,0,'.claude/retro/spool/s039.jsonl',4);
INSERT INTO "deliveries" VALUES('s042','les-e6253c91b1','lesson','start','2026-12-29 03:33:34.407000',0,0.3,0.3,0,'.claude/retro/spool/s042.jsonl',2);
INSERT INTO "deliveries" VALUES('s042','les-2f8a94917a','lesson','start','2026-12-29 03:33:34.407000',0,0.3,0.3,0,'.claude/retro/spool/s042.jsonl',3);
INSERT INTO "deliveries" VALUES('s042','les-44c3a5443d','lesson','start','2026-12-29 03:33:34.407000',0,0.3,0.3,0,'.claude/retro/spool/s042.jsonl',4);
INSERT INTO "deliveries" VALUES('s045','les-e6253c91b1','lesson','start','2026-12-29 03:33:34.494000',0,0.3,0.3,0,'.claude/retro/spool/s045.jsonl',2);
INSERT INTO "deliveries" VALUES('s045','les-2f8a94917a','lesson','start','2026-12-29 03:33:34.494000',1,0.3,0.3,0,'.claude/retro/spool/s045.jsonl',3);
INSERT INTO "deliveries" VALUES('s045','les-44c3a5443d','lesson','start','2026-12-29 03:33:34.494000',1,0.3,0.3,0,'.claude/retro/spool/s045.jsonl',4);
INSERT INTO "deliveries" VALUES('s048','les-e6253c91b1','lesson','start','2026-12-29 03:33:34.583000',0,0.3,0.3,0,'.claude/retro/spool/s048.jsonl',2);
INSERT INTO "deliveries" VALUES('s048','les-2f8a94917a','lesson','start','2026-12-29 03:33:34.583000',1,0.3,0.3,0,'.claude/retro/spool/s048.jsonl',3);
INSERT INTO "deliveries" VALUES('s048','les-44c3a5443d','lesson','start','2026-12-29 03:33:34.583000',1,0.3,0.3,0,'.claude/retro/spool/s048.jsonl',4);
INSERT INTO "deliveries" VALUES('s051','les-e6253c91b1','lesson','start','2026-12-29 03:33:34.690000',0,0.3,0.3,0,'.claude/retro/spool/s051.jsonl',2);
INSERT INTO "deliveries" VALUES('s051','les-2f8a94917a','lesson','start','2026-12-29 03:33:34.690000',1,0.3,0.3,0,'.claude/retro/spool/s051.jsonl',3);
INSERT INTO "deliveries" VALUES('s051','les-44c3a5443d','lesson','start','2026-12-29 03:33:34.690000',0,0.3,0.3,0,'.claude/retro/spool/s051.jsonl',4);
CREATE TABLE drift_scores (
	batch_number BIGINT NOT NULL, 
	learnings BIGINT NOT NULL, 
	drift_score DOUBLE NOT NULL, 
	raw_drift DOUBLE, 
	strays TEXT NOT NULL, 
	unjudged BIGINT NOT NULL, 
	topic_shift TEXT, 
	PRIMARY KEY (batch_number)
);
INSERT INTO "drift_scores" VALUES(1,2,0.5,0.546,'[{"learning_key":"lrn-2389dbd4ae95c1","id":"learn-1","insight":"Refunds go through the ledger service","against":null}]',0,NULL);
INSERT INTO "drift_scores" VALUES(2,1,1.0,0.931,'[{"learning_key":"lrn-c4ed00f54135d7","id":"learn-2","insight":"Build the storefront with webpack","against":null}]',0,NULL);
INSERT INTO "drift_scores" VALUES(3,0,0.0,NULL,'[]',0,NULL);
INSERT INTO "drift_scores" VALUES(4,0,0.0,NULL,'[]',0,NULL);
INSERT INTO "drift_scores" VALUES(5,0,0.0,NULL,'[]',0,NULL);
INSERT INTO "drift_scores" VALUES(6,0,0.0,NULL,'[]',0,NULL);
CREATE TABLE embeddings (
	model TEXT NOT NULL, 
	text_hash TEXT NOT NULL, 
	vector BLOB NOT NULL, 
	PRIMARY KEY (model, text_hash)
);
INSERT INTO "embeddings" VALUES('all-MiniLM-L6-v2','61a01205a0f96b762ffeff95',X'0620A3BCBFC6B83CAD1B1A3C39FF01BCA88910BD13FAED3B4DD590BD9C1087BC81F71BBCBD67ECBC9A57B73D9730493DC9586ABDA6C40C3CC71B733DA113CA3B2799473B3A89DEBDEBE1143DDD69923D15A296BD94A7143D013B92BCBFF6163D0876AB3D82998B3D651CEBBDE7E35B3D4834243D69845A3CB7BE75BD7A5D7B3CCB6D953D74105FBDE2B49D3C524F22BD08139A3DB1A8B6BC0F5686BA3A820ABB37B0E03B9655D6BC235DE0BBC538303D2E57E63CA55316BD97B629BC9A300F3DE86274BC3FB32EBC265057BDE143B6BC68D02ABD92234BBD45238CBCA1E1103D4C75903DD4C6043D4FE3ACBBDFFB003DE7F0E7BC227104BDC865803B0716AD3DA5E986BD8915A03CEE359A3D114118BD113CEC3AD68A33BDAB46B63C954154BDB81CBA3BA9878B3B296085BDE33F08BA556C363CE5BF75BDB44F43BDB906C7BB280EDABD48EC3FBD6DD9C03B92AEA03DD994353D8D50D93D035D38BDA25DF2BCFB2581BD6F5793BD681F943D4A7B7BBDD426FD3C955C703DBE81DABDCC1A71BD678CFB3C66484E3DEB3E0F3B2BA4D53D4F367D3BF7FAD1BDE943183D331D8B3B6B82C0BD3169BC3C5D33253DBCCD14BD08F4363BA43DF3BC2A610A3DD6044EBD46C332BC05F18CBC0F9174BDD3CAB5BD4C86A7BD0FA429BD8E6F3B3D96D4723D5B4490BD630188BD56AB7E3BC57F9DBDD13D97BB4755C7BB8712C13CECC69B89BF75293D33631D3DBCDBCE3B8364973CA94E993B5BBAA7BBFD6EB5BC334A90BD96DB193BFBB181BDAD37EF3B8EBEF33C9C02B0BDDC8974BCD9D6803DFAB01EBDA017BA3DF2561C3CD975AD3BC93520BD0903463C47DD3E3D2437103D87A310BD115FDFBDEC6ABF3D2D47A4BC965AD03C6B38A3BD2C3FAC3C88D8773C9A49FA3C4BA5993DFFCECE3C336BE83C3E0300395170F33CA8C0683B4DA2E5BB3FF6073DE16A263D568B543D33BB053D51D8A2BDF8D1853DE07BC63DAA26173C9F8544BC314DD33C1CC3CEBC3F78D13C4E0492BC6D11D3BB6C5FEA3D77BCBB3C3E14EB3C1B9706BE0FEF733BD431ECBC6766B0BC51A05C3D1A737ABC4D9F763DFDCFE3BB6C52453DA17528BD96F5F83C2FEC043D11DB0CBCBBAD2CBB8732333CD45FA8BCB536AF3D764ECE3D056718BCF7DE873D599219BDB80382BC34BE07BDFB3C6E3DA0F0093C4BD850BD2397B5BD3413093C32C26B3D04E173BCE866333C921983BBA23F843D0F2D173DF5F5A7BDE59371BC675B0A3D1B38C8BD832784BD111E93875195A2BDC1D0DD3B9C47FDBDC8E30CBEADABF5BC3DE4D83D565A32BD6D44573DF552593D4E67483CCBD09C3DDE22703D41F3653D39D33ABDCA8162BDE76B743D918E003E5B6D2E3D790007BC0CBF5CBD955F1A3A3730C8BC3B6A1FBC45293E3D49278A3D5072583CD2616D3DA432E1BC4C7160BD277EFA3C817ADB3D7457453BB90027BD51C8103E1CE05EBBBC76C4BA5A6137BD3E09013DD1C3C0BD3D9F62BD25EBAA3C0890EDBB3556043D5989BF3C992B5CBD030616BC88653ABD961F01BE1C1D183DBC42403C4C242C3D452CC8BB01526A3DAF076EBDB89ED4BDAA7B89BD4A69213D1D9E3C3D60F22F3D10D91B3DA20E52BD47F2AF3CBD4DAFBD187BF2BD2D94593CF26D18BC02B1EDBCF25C49BA5B5978BBF3B6C4BCD2A3CE3A3BE7223DB6F75F3DCD5837BB725B98BC1E190C3CC8C0A7BD485AD43D5BDAE3BC867D95BCC5DFAD3DA10EB7BB4C793BBD3BDA203CCFC57EBDC65728BD0EF15E3C671AD2BD9295E23CFB01B8BD6B35583CDB74913DBC71E23DB134963DAAD4543CBE2684B2B1962C3DCEF016BDF6CE73BD076BCF3C3C650A3D6616FCBCF03BA4BD501B99BC58EC82BD856E09BD87C62B3C9482ADBC2771D9BCE606D53C7FD8513D574F60BD03854EBDD097703D18E3AABCC58489BDAA84DA3CE947223CDA7C3F3D831BE1BCA5C0083B435F873C2BD64CBC783C8ABD3A383A3D28D40E3E1328DF3B22AFAC3CF50127BC3DFE89BD6D64CD3B3A4E44BDACC6833C5F68443D24891E3D21C892BC7715D8BC83FDA03CD24D523D9A4A7BBB0E53753CAB9549BDEF4F0C3D0C9FDF3DC654B83C525C37BDA32E03BD2E3BC43C6A95B3BD2A8E2B3D6A1086BDE33B69BDEA5C063CFDFD403D64A423BDF987E0BC8ADF253C34954EBB9116D53C81EE883B');
INSERT INTO "embeddings" VALUES('all-MiniLM-L6-v2','cba28833f51a72a527428155',X'A527CF3C713D6A3D03499F3B0B081BBCFFA8A6BCAEB9C6BC2BE84D3D9D78323D8374B83CE954873BB3208ABBB8A4A6BC4D1E2DBD0957AF3B8526E53C7BA2FCBCD063A3BB81C8EE3BDCAA09BDF82D8CBC01DE2CBD1C0C77BC7676343CDAB1873C99D0563DF2CB6F3C9C22E8BC75C5993BC974083D78EA733C3670D0BDDC84FC3DEABA9F3D3376A1BDF7F89ABB9200EDBDCDA1BA3D833BBD3C445C533CD64E613C628630BC26E175BC13A06C3BBE17E93CECFFD13B536832BC9B0DDABC023CBB3DBD8F3B3DAA368C3D57E4C03D35DA693D21956BBCD20BD73C819A73BD908718BCA34E03B950D8FE3CB30AB23D7972D6BC19CAF8BC6C3F0E3BCF4EAE3CD06581BDCA298DBAB2C8223B8F0B9FBB4437A8BD610390BD9BDF3EBD4284BB3DAAF66F3D1C695F3D8A57ADBC4507623D1A16D13CBFCFAF3D7D6F57BD144B13396A26263DA1B498BD1A1F64BD1F3AA5BC103778BC1001E8BBF903D8BCBC54A93DCEE29CBB296972B97AA034BDE4505EBDD39F8A3DEE198FBCE6372EBCBAD782BCD643BFBB195967BD25F2ED3C5EA4E43C291D023DCD80723DF89A68BCBD56A0BC36DC85BD19A7B3BBB3F7D9BC9B1F1B3D4495CA3CE168B63AC10B26BB5E98DABC6AE70ABD25DA6F3D03DAEE3CCC5291BD2FA58ABD5525DDBC61AC6A3BDC4C373B9FAA19BD4462013E8F35173D208329BCBD60033D337EC2BD665315BBACA3D73DBB99268908929EBD3C768DBD0537CB3C77C963BDEFEE583C83CFBA3CC761783D23A51F3C3901CC3B74DEC23C6FE0823C9CFA4D3D8561A03D99A387BBCB9F1BBD96BE933C13ADB9BC0630663D72F7CD3B2A51A5BD5C381ABDE7417ABD8997BE3CD44188B929F94E3D4D640B3ED414E6BB5B6B2D3D80B3123D97E31B3CCC146B3DE51AE8BBA594843D077706BCEFB24A3C3D0A693CC9C7793D8D6D883DF39A123DC2F1F1BBEF9206BE845BCCBCA8114D3CDCDF99BD7149CCBD4BA8BB3CF945BF3C29578CBCCF8C75BDA8278F3C3921EDBD89F5BE3B128107BCD5318C3DACB281BD99F1EEBD2E4B3C3D96FC893D46F199BDF2CC9ABD4177413C44AC013E9F3F1B3DECB092BDD9C453BDF42C4F3DACF703BC444C1D3D11EF92BB7C23A33DA3BB8CBC2EA7843D35020B3DBBA16B3D5DCF9D3D11F893BDEA00BE3D78E78B3D51FA963C67ADD5BA296B8BBD8205E1BC7C61AF3D7B4B08BD0DF6783DCF9079BD72AAE6BD090BED3CEB5BA23CAB1582BC3E0E8E3C3D2D953CA393983BD40C423D3C75D4BC3336AE0554381FBE57242B3EA1669ABDC1957D3CE68212BDE56BD63B30058E3C606E8F3CAF4E5C3D6CA077BDEF64A8BD4A00FDBBF77484BD4102FA3C7D89AE3C416C45BD49B781BD25E1863DC70A213D8AFD7FBDAF3F8FBD59BDC03D4B75043ADEAD6B3D8E3B2A3D9896FA3C4E42E1BC7ADC81BD1F5FEA3C8DF1393D7E67DC3D7766CDBD31CEB23AE2DB8E3AEF2008BDC850C8BDD73D203DBD8840BD594B1F3D3567EB3C924003BDD931CDBD0D2C3F3D1706E73AC9A01BBDF71D79BD41C1BB3DDFBD9DB9436C0F3D7BFDA63B1AEA55BCB93CCB3DC349D1BCB1B13C3D75D11FBD4449083ECB7334BC0606EC3C7FCC863D26E6D2BD11C010BD193AF4BB2E4D303D48AD47BDEEF4363C7DBD56BC5948893CF36A51BD91CB243D0075633C48EA2FBC5F91153E91B4413D1A0029BC30F1DDBD270F273D5000093DCDF5943B962DC23DFB5921BDF0B0913B1125AABCF0F43C3D2478AD3CC81DD8BC43E0413A601175BC5C5B103D061B57BD3D4819BB41ED3DBCF113D43C750133BD253EE73CC150E2BB162E6FB2656C5B3DFB0CB2BC0653BFBDB9A76F3D6DDC323C66E599BBE51A47BC7FE2793C4A7488BD8E01003D4BD1123D787DA63CC0FF76BD453794BDC8EF23BD0B4DA3BD04DA993C38AA33BC4C2CB3BCD7D842BA68C003BCED4F45BC4A518DBCB4EA52BDB5E514BDB295D7BC6F30A93C6765CD3DE002CDBC3CA739BCA610F83B4BBFAD3C764B53BD5BD7B63C28AA163D089AB1BA34C6D2BC3D2EAD3C52FCD43C689E9EBDA16D74BDFF948BBDE41B9BBD8132183C5ADE00BD444246BDAB40FBBCDCB73F3C3DD4AFBC79576DBD73AAEBBC3130D5BCB8EC963B123B3C3B89A8BF3D3FACD23C5633C6BC8D3C35BD8E90583BB5F7AF3D81B94EBCA9D075BD878CD9BC1CC3BABD');
CREATE TABLE entries (
	entry_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	project TEXT NOT NULL, 
	logged_at DATETIME NOT NULL, 
	label TEXT, 
	summary TEXT NOT NULL, 
	details TEXT, 
	error TEXT, 
	advice TEXT, 
	resolution TEXT, 
	mode TEXT, 
	status TEXT, 
	priority TEXT, 
	area TEXT, 
	tags TEXT NOT NULL, 
	pattern_key TEXT, 
	recurrences BIGINT NOT NULL, 
	path TEXT NOT NULL, 
	line BIGINT NOT NULL, 
	PRIMARY KEY (entry_id)
);
INSERT INTO "entries" VALUES('LRN-20260105-001','learning','shop','2026-01-05 08:00:00.000000','best_practice','Tax rates are cached for an hour',NULL,NULL,'Clear the tax cache after changing a rate',NULL,NULL,'pending',NULL,'backend','[]',NULL,1,'.learnings/LEARNINGS.md',1);
CREATE TABLE expertise (
	agent TEXT NOT NULL, 
	domain TEXT NOT NULL, 
	observed TEXT NOT NULL, 
	estimate DOUBLE NOT NULL, 
	low DOUBLE NOT NULL, 
	high DOUBLE NOT NULL, 
	performance_delta DOUBLE NOT NULL, 
	PRIMARY KEY (agent, domain)
);
INSERT INTO "expertise" VALUES('coder on sonnet','crew tasks','{"count":0,"total":1,"value":0.0,"low":0.0,"high":0.7935}',0.404,0.1494,0.6916,-0.0404);
INSERT INTO "expertise" VALUES('example-model-1','bugfix','{"count":10,"total":22,"value":0.4545,"low":0.2692,"high":0.6534}',0.4514,0.2857,0.6228,-0.0146);
CREATE TABLE failures (
	failure_id TEXT NOT NULL, 
	session_id TEXT NOT NULL, 
	ordinal BIGINT NOT NULL, 
	origin TEXT NOT NULL, 
	mode TEXT NOT NULL, 
	mode_source TEXT NOT NULL, 
	description TEXT NOT NULL, 
	pattern_id TEXT, 
	own_pattern_id TEXT NOT NULL, 
	joined_pattern_id TEXT, 
	likeness DOUBLE, 
	position BIGINT, 
	occurred_at DATETIME, 
	signature TEXT, 
	title TEXT, 
	root_cause TEXT, 
	prevention TEXT, 
	from_tool_output BOOLEAN NOT NULL, 
	advice TEXT, 
	recovery TEXT, 
	related_learning TEXT, 
	details TEXT, 
	retries BIGINT, 
	minutes DOUBLE, 
	path TEXT NOT NULL, 
	line BIGINT NOT NULL, 
	PRIMARY KEY (failure_id)
);
INSERT INTO "failures" VALUES('fail-5b64acc5a819c8','cmd_001',0,'crew','unclassified','signature','Task 1 (Add the codes): its status is partial','pat-d0c3945a40','pat-d0c3945a40','pat-d0c3945a40',1.0,1,NULL,'crew|abnormal status','In crew runs: abnormal status',NULL,NULL,0,'Give each task one goal and a check that tells when it is done.',NULL,NULL,NULL,NULL,NULL,'work/cmd_001/results/result_1.md',1);
INSERT INTO "failures" VALUES('fail-10161462d06d46','s000',0,'reported','unclassified','classified','The tests failed on a missing column','pat-df2160c82d','pat-df2160c82d','pat-df2160c82d',NULL,2,NULL,NULL,NULL,'The migration was not applied','Run `make migrate` after changing a model',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s000.json',10);
INSERT INTO "failures" VALUES('fail-3a7e18a9f8dadb','s000',1,'reported','setup_failure','classified','The browser tests could not start','pat-1d64d809d6','pat-1d64d809d6','pat-1d64d809d6',NULL,2,NULL,NULL,NULL,'Port 8000 was in use','Stop the dev server before `make e2e`',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s000.json',15);
INSERT INTO "failures" VALUES('fail-73648280f738d0','s000',2,'reported','setup_failure','classified','The invoice PDF had empty boxes','pat-c9172b147c','pat-c9172b147c','pat-c9172b147c',NULL,2,NULL,NULL,NULL,'The fonts were not installed','Run `make fonts` before rendering a PDF',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s000.json',20);
INSERT INTO "failures" VALUES('fail-2389dbd4ae95c1','s003',0,'evidence','tool_misuse','signature','`git show --no-stat`: fatal: unrecognized argument: --no-stat','pat-79d8ac1869','pat-79d8ac1869','pat-79d8ac1869',1.0,5,'2026-01-05 12:00:20.000000','refused_option|git|--no-stat','Calls `git` with `--no-stat`, an option that it refuses',NULL,NULL,0,'Tell the agent not to pass `--no-stat` to `git`.','ran `git show --no-patch` instead',NULL,NULL,1,0.67,'transcripts/s003.jsonl',3);
INSERT INTO "failures" VALUES('fail-c4ed00f54135d7','s006',0,'reported','unclassified','classified','The tests failed on a missing column','pat-df2160c82d','pat-df2160c82d','pat-df2160c82d',1.0,6,NULL,NULL,NULL,'The migration was not applied','Run `make migrate` after changing a model',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s006.json',10);
INSERT INTO "failures" VALUES('fail-964067454d4b73','s018',0,'reported','unclassified','classified','The tests failed on a missing column','pat-df2160c82d','pat-df2160c82d','pat-df2160c82d',1.0,10,NULL,NULL,NULL,'The migration was not applied','Run `make migrate` after changing a model',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s018.json',10);
INSERT INTO "failures" VALUES('fail-39cd9d915118bb','s018',1,'reported','setup_failure','classified','The browser tests could not start','pat-1d64d809d6','pat-1d64d809d6','pat-1d64d809d6',1.0,10,NULL,NULL,NULL,'Port 8000 was in use','Stop the dev server before `make e2e`',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s018.json',15);
INSERT INTO "failures" VALUES('fail-f9754b98b95ae4','s021',0,'evidence','tool_misuse','signature','`git show --no-stat`: fatal: unrecognized argument: --no-stat','pat-79d8ac1869','pat-79d8ac1869','pat-79d8ac1869',1.0,11,'2026-01-06 06:00:20.000000','refused_option|git|--no-stat','Calls `git` with `--no-stat`, an option that it refuses',NULL,NULL,0,'Tell the agent not to pass `--no-stat` to `git`.','ran `git show --no-patch` instead',NULL,NULL,1,0.67,'transcripts/s021.jsonl',3);
INSERT INTO "failures" VALUES('fail-b4c4b876e67dd0','s024',0,'reported','unclassified','classified','The tests failed on a missing column','pat-df2160c82d','pat-df2160c82d','pat-df2160c82d',1.0,12,NULL,NULL,NULL,'The migration was not applied','Run `make migrate` after changing a model',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s024.json',10);
INSERT INTO "failures" VALUES('fail-500b086b7bb939','s024',1,'reported','setup_failure','classified','The invoice PDF had empty boxes','pat-c9172b147c','pat-c9172b147c','pat-c9172b147c',1.0,12,NULL,NULL,NULL,'The fonts were not installed','Run `make fonts` before rendering a PDF',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s024.json',15);
INSERT INTO "failures" VALUES('fail-403a0a3386ad43','s027',0,'reported','setup_failure','classified','The browser tests could not start','pat-1d64d809d6','pat-1d64d809d6','pat-1d64d809d6',1.0,13,NULL,NULL,NULL,'Port 8000 was in use','Stop the dev server before `make e2e`',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s027.json',10);
INSERT INTO "failures" VALUES('fail-1d906c44dac53d','s030',0,'reported','unclassified','classified','The tests failed on a missing column','pat-df2160c82d','pat-df2160c82d','pat-df2160c82d',1.0,14,NULL,NULL,NULL,'The migration was not applied','Run `make migrate` after changing a model',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s030.json',10);
INSERT INTO "failures" VALUES('fail-a052bd0e327476','s030',1,'evidence','tool_misuse','signature','`git show --no-stat`: fatal: unrecognized argument: --no-stat','pat-79d8ac1869','pat-79d8ac1869','pat-79d8ac1869',1.0,14,'2026-01-06 15:00:20.000000','refused_option|git|--no-stat','Calls `git` with `--no-stat`, an option that it refuses',NULL,NULL,0,'Tell the agent not to pass `--no-stat` to `git`.','ran `git show --no-patch` instead',NULL,NULL,1,0.67,'transcripts/s030.jsonl',3);
INSERT INTO "failures" VALUES('fail-502bb7c43a371e','s012',0,'reported','unclassified','classified','The tests failed on a missing column','pat-df2160c82d','pat-df2160c82d','pat-df2160c82d',1.0,8,NULL,NULL,NULL,'The migration was not applied','Run `make migrate` after changing a model',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s012.json',10);
INSERT INTO "failures" VALUES('fail-99f0089c913377','s012',1,'reported','setup_failure','classified','The invoice PDF had empty boxes','pat-c9172b147c','pat-c9172b147c','pat-c9172b147c',1.0,8,NULL,NULL,NULL,'The fonts were not installed','Run `make fonts` before rendering a PDF',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s012.json',15);
INSERT INTO "failures" VALUES('fail-2ab713f77d3286','s012',2,'evidence','tool_misuse','signature','`git show --no-stat`: fatal: unrecognized argument: --no-stat','pat-79d8ac1869','pat-79d8ac1869','pat-79d8ac1869',1.0,8,'2026-01-05 21:00:20.000000','refused_option|git|--no-stat','Calls `git` with `--no-stat`, an option that it refuses',NULL,NULL,0,'Tell the agent not to pass `--no-stat` to `git`.','ran `git show --no-patch` instead',NULL,NULL,1,0.67,'transcripts/s012.jsonl',3);
INSERT INTO "failures" VALUES('fail-c3ed4968159e12','s036',0,'reported','unclassified','classified','The tests failed on a missing column','pat-df2160c82d','pat-df2160c82d','pat-df2160c82d',1.0,16,NULL,NULL,NULL,'The migration was not applied','Run `make migrate` after changing a model',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s036.json',10);
INSERT INTO "failures" VALUES('fail-0e38518493a457','s036',1,'reported','setup_failure','classified','The browser tests could not start','pat-1d64d809d6','pat-1d64d809d6','pat-1d64d809d6',1.0,16,NULL,NULL,NULL,'Port 8000 was in use','Stop the dev server before `make e2e`',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s036.json',15);
INSERT INTO "failures" VALUES('fail-4437362563b8ae','s036',2,'reported','setup_failure','classified','The invoice PDF had empty boxes','pat-c9172b147c','pat-c9172b147c','pat-c9172b147c',1.0,16,NULL,NULL,NULL,'The fonts were not installed','Run `make fonts` before rendering a PDF',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s036.json',20);
INSERT INTO "failures" VALUES('fail-ab4891da9b527a','s039',0,'evidence','tool_misuse','signature','`git show --no-stat`: fatal: unrecognized argument: --no-stat','pat-79d8ac1869','pat-79d8ac1869','pat-79d8ac1869',1.0,17,'2026-01-07 00:00:20.000000','refused_option|git|--no-stat','Calls `git` with `--no-stat`, an option that it refuses',NULL,NULL,0,'Tell the agent not to pass `--no-stat` to `git`.','ran `git show --no-patch` instead',NULL,NULL,1,0.67,'transcripts/s039.jsonl',3);
INSERT INTO "failures" VALUES('fail-003d08fa046482','s042',0,'reported','unclassified','classified','The tests failed on a missing column','pat-df2160c82d','pat-df2160c82d','pat-df2160c82d',1.0,18,NULL,NULL,NULL,'The migration was not applied','Run `make migrate` after changing a model',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s042.json',10);
INSERT INTO "failures" VALUES('fail-b7cb2599b4334a','s045',0,'reported','setup_failure','classified','The browser tests could not start','pat-1d64d809d6','pat-1d64d809d6','pat-1d64d809d6',1.0,19,NULL,NULL,NULL,'Port 8000 was in use','Stop the dev server before `make e2e`',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s045.json',10);
INSERT INTO "failures" VALUES('fail-967f21c652f78e','s048',0,'reported','unclassified','classified','The tests failed on a missing column','pat-df2160c82d','pat-df2160c82d','pat-df2160c82d',1.0,20,NULL,NULL,NULL,'The migration was not applied','Run `make migrate` after changing a model',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s048.json',10);
INSERT INTO "failures" VALUES('fail-56f0b7b1c8a3ed','s048',1,'reported','setup_failure','classified','The invoice PDF had empty boxes','pat-c9172b147c','pat-c9172b147c','pat-c9172b147c',1.0,20,NULL,NULL,NULL,'The fonts were not installed','Run `make fonts` before rendering a PDF',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s048.json',15);
INSERT INTO "failures" VALUES('fail-da928e9cb2fe03','s054',0,'reported','unclassified','classified','The tests failed on a missing column','pat-df2160c82d','pat-df2160c82d','pat-df2160c82d',1.0,22,NULL,NULL,NULL,'The migration was not applied','Run `make migrate` after changing a model',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s054.json',10);
INSERT INTO "failures" VALUES('fail-a711215e18e979','s054',1,'reported','setup_failure','classified','The browser tests could not start','pat-1d64d809d6','pat-1d64d809d6','pat-1d64d809d6',1.0,22,NULL,NULL,NULL,'Port 8000 was in use','Stop the dev server before `make e2e`',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s054.json',15);
INSERT INTO "failures" VALUES('fail-5e3f6c11efd8f3','s060',0,'reported','unclassified','classified','The tests failed on a missing column','pat-df2160c82d','pat-df2160c82d','pat-df2160c82d',1.0,24,NULL,NULL,NULL,'The migration was not applied','Run `make migrate` after changing a model',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s060.json',10);
INSERT INTO "failures" VALUES('fail-1f16c1372d6496','s060',1,'reported','setup_failure','classified','The invoice PDF had empty boxes','pat-c9172b147c','pat-c9172b147c','pat-c9172b147c',1.0,24,NULL,NULL,NULL,'The fonts were not installed','Run `make fonts` before rendering a PDF',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s060.json',15);
INSERT INTO "failures" VALUES('fail-aa6a7ad6dc1771','s063',0,'reported','setup_failure','classified','The browser tests could not start','pat-1d64d809d6','pat-1d64d809d6','pat-1d64d809d6',1.0,25,NULL,NULL,NULL,'Port 8000 was in use','Stop the dev server before `make e2e`',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s063.json',10);
INSERT INTO "failures" VALUES('fail-0fc3c50ff5488b','s066',0,'reported','unclassified','classified','The tests failed on a missing column','pat-df2160c82d','pat-df2160c82d','pat-df2160c82d',1.0,26,NULL,NULL,NULL,'The migration was not applied','Run `make migrate` after changing a model',0,NULL,NULL,NULL,NULL,NULL,NULL,'.claude/cache/retrospections/s066.json',10);
INSERT INTO "failures" VALUES('fail-5bd1073b1268a9','s066',1,'evidence','tool_misuse','signature','`git show --no-stat`: fatal: unrecognized argument: --no-stat','pat-79d8ac1869','pat-79d8ac1869','pat-79d8ac1869',1.0,26,'2026-01-08 03:00:20.000000','refused_option|git|--no-stat','Calls `git` with `--no-stat`, an option that it refuses',NULL,NULL,0,'Tell the agent not to pass `--no-stat` to `git`.','ran `git show --no-patch` instead',NULL,NULL,1,0.67,'transcripts/s066.jsonl',3);
CREATE TABLE forgotten_sessions (
	session_id TEXT NOT NULL, 
	forgotten_at DATETIME NOT NULL, 
	PRIMARY KEY (session_id)
);
INSERT INTO "forgotten_sessions" VALUES('s009','2026-12-29 03:33:31.658988');
CREATE TABLE instructions (
	instruction_id TEXT NOT NULL, 
	text TEXT NOT NULL, 
	is_rule BOOLEAN NOT NULL, 
	is_scoped BOOLEAN NOT NULL, 
	proposal_id TEXT, 
	in_force_after DATETIME, 
	last_line TEXT NOT NULL, 
	path TEXT NOT NULL, 
	line BIGINT NOT NULL, 
	PRIMARY KEY (instruction_id)
);
INSERT INTO "instructions" VALUES('rule-7935e29486','Use pnpm, not npm.',1,0,NULL,NULL,'- Use pnpm, not npm.','CLAUDE.md',1);
INSERT INTO "instructions" VALUES('rule-6e5c7fe6e8','Use npm, not pnpm.',1,0,NULL,NULL,'- Use npm, not pnpm.','AGENTS.md',1);
INSERT INTO "instructions" VALUES('rule-70f67a6dd9','Keep prices in the catalogue service.',1,0,NULL,NULL,'- Keep prices in the catalogue service.','.claude/rules/retro.md',3);
INSERT INTO "instructions" VALUES('rule-ba38577c42','Run `make migrate` after changing a model.',1,0,'IMP-001','2026-01-08 03:00:00.000000','- Run `make migrate` after changing a model. <!-- IMP-001 -->','.claude/rules/retro.md',4);
CREATE TABLE journal (
	number BIGINT NOT NULL, 
	proposal_id TEXT NOT NULL, 
	action TEXT NOT NULL, 
	who TEXT NOT NULL, 
	decided_at DATETIME NOT NULL, 
	reason TEXT, 
	whole_category BOOLEAN NOT NULL, 
	history_ended_at DATETIME, 
	patches TEXT NOT NULL, 
	proposal TEXT NOT NULL, 
	PRIMARY KEY (number)
);
INSERT INTO "journal" VALUES(1,'IMP-004','approve','Synthetic User','2026-12-29 03:33:48.406164',NULL,0,'2026-01-08 03:00:00.000000','[{"path":".claude/rules/retro.md","offset":49,"removed":"","added":"- Run `make fonts` before rendering a PDF. <!-- IMP-004 -->\n","hash_before":"99d10b3efe19660e550129a1","hash_after":"22d812ffd714ba59fc14053b","new_folders":[]}]','{"id":"IMP-004","type":"improvement","title":"Add a rule against: The invoice PDF had empty boxes","total":3.8,"state":"approved","reason":"Approved by Synthetic User.","category":"claude_md_update","target_file":".claude/rules/retro.md","problem":"It came up in 6 of 22 sessions.","root_cause":"The fonts were not installed.","proposed_change":"Add to .claude/rules/retro.md: “Run `make fonts` before rendering a PDF.”","expected_impact":"At most, 27% of sessions are spared it.","text":"Run `make fonts` before rendering a PDF.","scores":[{"name":"recurrence","value":4,"reason":"It came up in 6 sessions."},{"name":"impact","value":4,"reason":"It touches 6 of 22 sessions (27%)."},{"name":"generality","value":2,"reason":"It was seen only in bugfix tasks."},{"name":"feasibility","value":5,"reason":"It takes a few lines."}],"details":{},"edits":[{"operation":"add_rule","path":".claude/rules/retro.md","subject":"","content":"Run `make fonts` before rendering a PDF."}],"key":"rule pat-c9172b147c","subject_ids":["pat-c9172b147c"],"session_ids":["s000","s012","s024","s036","s048","s060"],"opened_in":3,"since":null,"policy_id":"9fad8fc3","run_id":"73a83f49-18e3-4bdb-bb29-256f13eeca16"}');
INSERT INTO "journal" VALUES(2,'IMP-004','undo','Synthetic User','2026-12-29 03:33:52.067486','Too early',0,'2026-01-08 03:00:00.000000','[{"path":".claude/rules/retro.md","offset":49,"removed":"- Run `make fonts` before rendering a PDF. <!-- IMP-004 -->\n","added":"","hash_before":"22d812ffd714ba59fc14053b","hash_after":"99d10b3efe19660e550129a1","new_folders":[]}]','{"id":"IMP-004","type":"improvement","title":"Add a rule against: The invoice PDF had empty boxes","total":3.8,"state":"open","reason":"Its decision was undone by Synthetic User: Too early","category":"claude_md_update","target_file":".claude/rules/retro.md","problem":"It came up in 6 of 22 sessions.","root_cause":"The fonts were not installed.","proposed_change":"Add to .claude/rules/retro.md: “Run `make fonts` before rendering a PDF.”","expected_impact":"At most, 27% of sessions are spared it.","text":"Run `make fonts` before rendering a PDF.","scores":[{"name":"recurrence","value":4,"reason":"It came up in 6 sessions."},{"name":"impact","value":4,"reason":"It touches 6 of 22 sessions (27%)."},{"name":"generality","value":2,"reason":"It was seen only in bugfix tasks."},{"name":"feasibility","value":5,"reason":"It takes a few lines."}],"details":{},"edits":[{"operation":"add_rule","path":".claude/rules/retro.md","subject":"","content":"Run `make fonts` before rendering a PDF."}],"key":"rule pat-c9172b147c","subject_ids":["pat-c9172b147c"],"session_ids":["s000","s012","s024","s036","s048","s060"],"opened_in":3,"since":null,"policy_id":"9fad8fc3","run_id":"ff81f351-4188-47de-a40c-2287e0b5eb84"}');
INSERT INTO "journal" VALUES(3,'IMP-002','reject','Synthetic User','2026-12-29 03:33:55.619922','CI does that',0,'2026-01-08 03:00:00.000000','[]','{"id":"IMP-002","type":"improvement","title":"Add a rule against: The browser tests could not start","total":4.1,"state":"rejected","reason":"Rejected by Synthetic User: CI does that","category":"claude_md_update","target_file":".claude/rules/retro.md","problem":"It came up in 7 of 22 sessions.","root_cause":"Port 8000 was in use.","proposed_change":"Add to .claude/rules/retro.md: “Stop the dev server before `make e2e`.”","expected_impact":"At most, 32% of sessions are spared it.","text":"Stop the dev server before `make e2e`.","scores":[{"name":"recurrence","value":4,"reason":"It came up in 7 sessions."},{"name":"impact","value":5,"reason":"It touches 7 of 22 sessions (32%)."},{"name":"generality","value":2,"reason":"It was seen only in bugfix tasks."},{"name":"feasibility","value":5,"reason":"It takes a few lines."}],"details":{},"edits":[{"operation":"add_rule","path":".claude/rules/retro.md","subject":"","content":"Stop the dev server before `make e2e`."}],"key":"rule pat-1d64d809d6","subject_ids":["pat-1d64d809d6"],"session_ids":["s000","s018","s027","s036","s045","s054","s063"],"opened_in":3,"since":null,"policy_id":"9fad8fc3","run_id":"73a83f49-18e3-4bdb-bb29-256f13eeca16"}');
INSERT INTO "journal" VALUES(4,'IMP-001','approve','Synthetic User','2026-12-29 03:33:59.616042','It cost us an hour',0,'2026-01-08 03:00:00.000000','[{"path":".claude/rules/retro.md","offset":49,"removed":"","added":"- Run `make migrate` after changing a model. <!-- IMP-001 -->\n","hash_before":"99d10b3efe19660e550129a1","hash_after":"36d94471431acdefafad70f2","new_folders":[]}]','{"id":"IMP-001","type":"improvement","title":"Add a rule against: The tests failed on a missing column","total":4.4,"state":"approved","reason":"Approved by Synthetic User: It cost us an hour","category":"claude_md_update","target_file":".claude/rules/retro.md","problem":"It came up in 12 of 22 sessions.","root_cause":"The migration was not applied.","proposed_change":"Add to .claude/rules/retro.md: “Run `make migrate` after changing a model.”","expected_impact":"At most, 55% of sessions are spared it.","text":"Run `make migrate` after changing a model.","scores":[{"name":"recurrence","value":5,"reason":"Structural: it came up in 12 sessions."},{"name":"impact","value":5,"reason":"It touches 12 of 22 sessions (55%)."},{"name":"generality","value":2,"reason":"It was seen only in bugfix tasks."},{"name":"feasibility","value":5,"reason":"It takes a few lines."}],"details":{},"edits":[{"operation":"add_rule","path":".claude/rules/retro.md","subject":"","content":"Run `make migrate` after changing a model."}],"key":"rule pat-df2160c82d","subject_ids":["pat-df2160c82d"],"session_ids":["s000","s006","s012","s018","s024","s030","s036","s042","s048","s054","s060","s066"],"opened_in":3,"since":null,"policy_id":"9fad8fc3","run_id":"73a83f49-18e3-4bdb-bb29-256f13eeca16"}');
CREATE TABLE learnings (
	learning_key TEXT NOT NULL, 
	id TEXT NOT NULL, 
	session_id TEXT NOT NULL, 
	ordinal BIGINT NOT NULL, 
	origin TEXT NOT NULL, 
	worded_by_model BOOLEAN NOT NULL, 
	category TEXT, 
	insight TEXT NOT NULL, 
	confidence DOUBLE, 
	applied BOOLEAN NOT NULL, 
	stated_applied BOOLEAN NOT NULL, 
	scope TEXT, 
	from_tool_output BOOLEAN NOT NULL, 
	own_lesson_id TEXT NOT NULL, 
	path TEXT NOT NULL, 
	line BIGINT NOT NULL, 
	PRIMARY KEY (learning_key)
);
INSERT INTO "learnings" VALUES('lrn-10161462d06d46','learn-0','s000',0,'reported',0,NULL,'Cart totals are integer cents',0.9,1,0,NULL,0,'les-2f8a94917a','.claude/cache/retrospections/s000.json',28);
INSERT INTO "learnings" VALUES('lrn-2389dbd4ae95c1','learn-1','s003',0,'reported',0,NULL,'Refunds go through the ledger service',0.5,0,0,NULL,0,'les-575c1ce1f5','.claude/cache/retrospections/s003.json',12);
INSERT INTO "learnings" VALUES('lrn-09553d8c25cb8f','learn-95024142','s003',1,'reflection',0,'process','`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.',0.85,0,0,'context',0,'les-e6253c91b1','transcripts/s003.jsonl',3);
INSERT INTO "learnings" VALUES('lrn-c4ed00f54135d7','learn-2','s006',0,'reported',0,NULL,'Build the storefront with webpack',0.9,0,0,NULL,0,'les-44c3a5443d','.claude/cache/retrospections/s006.json',18);
INSERT INTO "learnings" VALUES('lrn-f9754b98b95ae4','learn-95024142','s021',0,'reflection',0,'process','`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.',0.85,0,0,'context',0,'les-e6253c91b1','transcripts/s021.jsonl',3);
INSERT INTO "learnings" VALUES('lrn-1d906c44dac53d','learn-95024142','s030',0,'reflection',0,'process','`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.',0.85,0,0,'context',0,'les-e6253c91b1','transcripts/s030.jsonl',3);
INSERT INTO "learnings" VALUES('lrn-502bb7c43a371e','learn-95024142','s012',0,'reflection',0,'process','`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.',0.85,0,0,'context',0,'les-e6253c91b1','transcripts/s012.jsonl',3);
INSERT INTO "learnings" VALUES('lrn-99f0089c913377','learn-3ca45ae0','s012',1,'reflection',0,'process','The user said: “From now on, keep commits small.”',0.75,0,0,'context',0,'les-a11afac1b3','transcripts/s012.jsonl',8);
INSERT INTO "learnings" VALUES('lrn-ab4891da9b527a','learn-95024142','s039',0,'reflection',0,'process','`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.',0.85,0,0,'context',0,'les-e6253c91b1','transcripts/s039.jsonl',3);
INSERT INTO "learnings" VALUES('lrn-0fc3c50ff5488b','learn-95024142','s066',0,'reflection',0,'process','`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.',0.85,0,0,'context',0,'les-e6253c91b1','transcripts/s066.jsonl',3);
CREATE TABLE lesson_decisions (
	lesson_id TEXT NOT NULL, 
	text TEXT, 
	decision TEXT NOT NULL, 
	reason TEXT, 
	decided_at DATETIME NOT NULL, 
	PRIMARY KEY (lesson_id)
);
INSERT INTO "lesson_decisions" VALUES('les-575c1ce1f5','Refunds go through the ledger service','kept','It still holds','2026-12-29 03:33:41.457091');
INSERT INTO "lesson_decisions" VALUES('les-44c3a5443d','Build the storefront with webpack','retired','We moved to Vite','2026-12-29 03:33:44.912528');
CREATE TABLE lesson_effects (
	lesson_id TEXT NOT NULL, 
	measure TEXT NOT NULL, 
	design TEXT NOT NULL, 
	with_lesson TEXT NOT NULL, 
	without_lesson TEXT NOT NULL, 
	change DOUBLE, 
	change_low DOUBLE, 
	change_high DOUBLE, 
	log10_bayes_factor DOUBLE, 
	verdict TEXT NOT NULL, 
	PRIMARY KEY (lesson_id, measure)
);
INSERT INTO "lesson_effects" VALUES('all','failure','randomised','{"count":0,"total":1,"value":0.0,"low":0.0,"high":0.7935}','{"count":0,"total":0,"value":null,"low":null,"high":null}',NULL,NULL,NULL,NULL,'too_early');
INSERT INTO "lesson_effects" VALUES('all','friction','randomised','{"count":0,"total":1,"value":0.0,"low":0.0,"high":0.7935}','{"count":0,"total":0,"value":null,"low":null,"high":null}',NULL,NULL,NULL,NULL,'too_early');
INSERT INTO "lesson_effects" VALUES('all','success','randomised','{"count":3,"total":6,"value":0.5,"low":0.1876,"high":0.8124}','{"count":0,"total":0,"value":null,"low":null,"high":null}',NULL,NULL,NULL,NULL,'too_early');
INSERT INTO "lesson_effects" VALUES('les-2f8a94917a','friction','randomised','{"count":0,"total":1,"value":0.0,"low":0.0,"high":0.7935}','{"count":0,"total":0,"value":null,"low":null,"high":null}',NULL,NULL,NULL,NULL,'too_early');
INSERT INTO "lesson_effects" VALUES('les-2f8a94917a','success','randomised','{"count":2,"total":3,"value":0.6667,"low":0.2077,"high":0.9385}','{"count":1,"total":3,"value":0.3333,"low":0.0615,"high":0.7923}',0.3334,-0.6935,0.9414,-0.3,'too_early');
INSERT INTO "lesson_effects" VALUES('les-44c3a5443d','friction','randomised','{"count":0,"total":0,"value":null,"low":null,"high":null}','{"count":0,"total":1,"value":0.0,"low":0.0,"high":0.7935}',NULL,NULL,NULL,NULL,'too_early');
INSERT INTO "lesson_effects" VALUES('les-44c3a5443d','success','randomised','{"count":2,"total":3,"value":0.6667,"low":0.2077,"high":0.9385}','{"count":1,"total":3,"value":0.3333,"low":0.0615,"high":0.7923}',0.3334,-0.6935,0.9414,-0.3,'too_early');
INSERT INTO "lesson_effects" VALUES('les-e6253c91b1','failure','randomised','{"count":0,"total":1,"value":0.0,"low":0.0,"high":0.7935}','{"count":0,"total":0,"value":null,"low":null,"high":null}',NULL,NULL,NULL,NULL,'too_early');
CREATE TABLE lesson_funnels (
	lesson_id TEXT NOT NULL, 
	eligible BIGINT NOT NULL, 
	delivered BIGINT NOT NULL, 
	withheld BIGINT NOT NULL, 
	applied BIGINT NOT NULL, 
	came_back BIGINT, 
	PRIMARY KEY (lesson_id)
);
INSERT INTO "lesson_funnels" VALUES('les-2f8a94917a',6,3,3,1,NULL);
INSERT INTO "lesson_funnels" VALUES('les-44c3a5443d',6,3,3,0,NULL);
INSERT INTO "lesson_funnels" VALUES('les-e6253c91b1',6,6,0,0,0);
CREATE TABLE lesson_sources (
	learning_key TEXT NOT NULL, 
	lesson_id TEXT NOT NULL, 
	own_lesson_id TEXT NOT NULL, 
	session_id TEXT NOT NULL, 
	project TEXT NOT NULL, 
	owner TEXT, 
	number BIGINT NOT NULL, 
	is_first BOOLEAN NOT NULL, 
	opposes TEXT, 
	failure_ids TEXT NOT NULL, 
	batch_number BIGINT NOT NULL, 
	PRIMARY KEY (learning_key)
);
INSERT INTO "lesson_sources" VALUES('lrn-10161462d06d46','les-2f8a94917a','les-2f8a94917a','s000','shop',NULL,1,1,NULL,'[]',1);
INSERT INTO "lesson_sources" VALUES('lrn-2389dbd4ae95c1','les-575c1ce1f5','les-575c1ce1f5','s003','shop',NULL,2,1,NULL,'[]',1);
INSERT INTO "lesson_sources" VALUES('lrn-09553d8c25cb8f','les-e6253c91b1','les-e6253c91b1','s003','shop',NULL,3,1,NULL,'["fail-2389dbd4ae95c1"]',1);
INSERT INTO "lesson_sources" VALUES('lrn-c4ed00f54135d7','les-44c3a5443d','les-44c3a5443d','s006','shop',NULL,4,1,NULL,'[]',2);
INSERT INTO "lesson_sources" VALUES('lrn-502bb7c43a371e','les-e6253c91b1','les-e6253c91b1','s012','shop',NULL,5,0,NULL,'["fail-2ab713f77d3286"]',2);
INSERT INTO "lesson_sources" VALUES('lrn-99f0089c913377','les-a11afac1b3','les-a11afac1b3','s012','shop',NULL,6,1,NULL,'[]',2);
INSERT INTO "lesson_sources" VALUES('lrn-f9754b98b95ae4','les-e6253c91b1','les-e6253c91b1','s021','shop',NULL,7,0,NULL,'["fail-f9754b98b95ae4"]',3);
INSERT INTO "lesson_sources" VALUES('lrn-1d906c44dac53d','les-e6253c91b1','les-e6253c91b1','s030','shop',NULL,8,0,NULL,'["fail-a052bd0e327476"]',3);
INSERT INTO "lesson_sources" VALUES('lrn-ab4891da9b527a','les-e6253c91b1','les-e6253c91b1','s039','shop',NULL,9,0,NULL,'["fail-ab4891da9b527a"]',4);
INSERT INTO "lesson_sources" VALUES('lrn-0fc3c50ff5488b','les-e6253c91b1','les-e6253c91b1','s066','shop',NULL,10,0,NULL,'["fail-5bd1073b1268a9"]',6);
CREATE TABLE lessons (
	lesson_id TEXT NOT NULL, 
	text TEXT NOT NULL, 
	state TEXT NOT NULL, 
	verdict TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	origin TEXT NOT NULL, 
	held TEXT, 
	from_tool_output BOOLEAN NOT NULL, 
	decided_as TEXT, 
	conflicts_with TEXT NOT NULL, 
	stale TEXT, 
	category TEXT, 
	scope TEXT NOT NULL, 
	agent_id TEXT, 
	project TEXT NOT NULL, 
	entry_id TEXT, 
	logged_as TEXT, 
	is_adopted BOOLEAN NOT NULL, 
	confidence DOUBLE, 
	session_count BIGINT NOT NULL, 
	independent_sessions BIGINT NOT NULL, 
	applied_sessions BIGINT NOT NULL, 
	pattern_ids TEXT NOT NULL, 
	failure_sessions BIGINT NOT NULL, 
	first_learned_at DATETIME NOT NULL, 
	last_learned_at DATETIME NOT NULL, 
	last_session_id TEXT NOT NULL, 
	last_used_at DATETIME, 
	last_position BIGINT, 
	PRIMARY KEY (lesson_id)
);
INSERT INTO "lessons" VALUES('les-a11afac1b3','The user said: “From now on, keep commits small.”','candidate','too_early','Its confidence of 0.75 is under 0.8, and it was learned in 1 independent session of the 3 needed.','reflection',NULL,0,NULL,'[]',NULL,'process','context',NULL,'shop',NULL,NULL,0,0.75,1,1,0,'[]',0,'2026-01-05 21:00:00.000000','2026-01-05 21:00:00.000000','s012','2026-01-05 21:00:00.000000',8);
INSERT INTO "lessons" VALUES('les-96b71dcaea','Tax rates are cached for an hour. Clear the tax cache after changing a rate.','candidate','too_early','It states no confidence as a number, and it was logged 1 time in .learnings of the 3 needed.','reported',NULL,0,NULL,'[]',NULL,'backend','context',NULL,'shop','LRN-20260105-001','["LRN-20260105-001"]',0,NULL,1,1,0,'[]',0,'2026-01-05 08:00:00.000000','2026-01-05 08:00:00.000000','LRN-20260105-001','2026-01-05 08:00:00.000000',NULL);
INSERT INTO "lessons" VALUES('les-2f8a94917a','Cart totals are integer cents','belief','too_early','Its confidence of 0.9 reaches 0.8.','reported',NULL,0,NULL,'[]',NULL,NULL,'context',NULL,'shop',NULL,NULL,0,0.9,1,1,4,'[]',0,'2026-01-05 09:00:00.000000','2026-01-05 09:00:00.000000','s000','2026-01-07 18:00:00.000000',23);
INSERT INTO "lessons" VALUES('les-e6253c91b1','`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.','belief','too_early','It was learned in 5 independent sessions.','reflection',NULL,0,NULL,'[]',NULL,'process','context',NULL,'shop',NULL,NULL,0,0.85,6,5,0,'["pat-79d8ac1869"]',6,'2026-01-05 12:00:00.000000','2026-01-08 03:00:00.000000','s066','2026-01-08 03:00:00.000000',26);
INSERT INTO "lessons" VALUES('les-575c1ce1f5','Refunds go through the ledger service','active','too_early','You kept it.','reported',NULL,0,'les-575c1ce1f5','[]',NULL,NULL,'context',NULL,'shop',NULL,NULL,0,0.5,1,1,0,'[]',0,'2026-01-05 12:00:00.000000','2026-01-05 12:00:00.000000','s003','2026-01-05 12:00:00.000000',5);
INSERT INTO "lessons" VALUES('les-44c3a5443d','Build the storefront with webpack','retired','too_early','You retired it: We moved to Vite','reported',NULL,0,'les-44c3a5443d','[]',NULL,NULL,'context',NULL,'shop',NULL,NULL,0,0.9,1,1,0,'[]',0,'2026-01-05 15:00:00.000000','2026-01-05 15:00:00.000000','s006','2026-01-05 15:00:00.000000',6);
CREATE TABLE message_owners (
	message_key BIGINT NOT NULL, 
	source_id BIGINT NOT NULL, 
	PRIMARY KEY (message_key)
);
INSERT INTO "message_owners" VALUES(-4925064332264459913,-631259667286377348);
INSERT INTO "message_owners" VALUES(6456713770095049612,-631259667286377348);
INSERT INTO "message_owners" VALUES(-1115546964270268583,-631259667286377348);
INSERT INTO "message_owners" VALUES(3530289170919760311,-631259667286377348);
INSERT INTO "message_owners" VALUES(-4741242354082886587,-631259667286377348);
INSERT INTO "message_owners" VALUES(-7841339748784217350,-631259667286377348);
INSERT INTO "message_owners" VALUES(-6751834913850524385,-631259667286377348);
INSERT INTO "message_owners" VALUES(4533531697232269933,-631259667286377348);
INSERT INTO "message_owners" VALUES(-8331549710525621473,-631259667286377348);
INSERT INTO "message_owners" VALUES(3426810462840934447,-1119207830602441291);
INSERT INTO "message_owners" VALUES(-5614268298110252034,-1119207830602441291);
INSERT INTO "message_owners" VALUES(2857902823965248185,-1119207830602441291);
INSERT INTO "message_owners" VALUES(7975252937493028994,-1119207830602441291);
INSERT INTO "message_owners" VALUES(7482232997914172466,-1119207830602441291);
INSERT INTO "message_owners" VALUES(2077093878642762055,-1119207830602441291);
INSERT INTO "message_owners" VALUES(3422874084100550641,-1119207830602441291);
INSERT INTO "message_owners" VALUES(6343255856336782459,-1119207830602441291);
INSERT INTO "message_owners" VALUES(-6095094708124127277,3255669383317462674);
INSERT INTO "message_owners" VALUES(-7693924579700167509,3255669383317462674);
INSERT INTO "message_owners" VALUES(-2705177828984451721,3255669383317462674);
INSERT INTO "message_owners" VALUES(3425599667116496600,3255669383317462674);
INSERT INTO "message_owners" VALUES(-5752075987051865700,3255669383317462674);
INSERT INTO "message_owners" VALUES(-3591510410899532634,3255669383317462674);
INSERT INTO "message_owners" VALUES(-607668664367332528,3255669383317462674);
INSERT INTO "message_owners" VALUES(-8489042848088446294,3255669383317462674);
INSERT INTO "message_owners" VALUES(-2384352624910497953,3255669383317462674);
INSERT INTO "message_owners" VALUES(1532454595237496557,-3970121138853292998);
INSERT INTO "message_owners" VALUES(6280234118983179920,-3970121138853292998);
INSERT INTO "message_owners" VALUES(-977541514308232911,-3970121138853292998);
INSERT INTO "message_owners" VALUES(-4328814507257268876,-3970121138853292998);
INSERT INTO "message_owners" VALUES(-8674980432162493705,-3970121138853292998);
INSERT INTO "message_owners" VALUES(9161684794152769968,-3970121138853292998);
INSERT INTO "message_owners" VALUES(-6819316394739660408,-3970121138853292998);
INSERT INTO "message_owners" VALUES(-5346217925958729889,-4444274326457682078);
INSERT INTO "message_owners" VALUES(8688730252899810013,-4444274326457682078);
INSERT INTO "message_owners" VALUES(-6441573118395902590,-4444274326457682078);
INSERT INTO "message_owners" VALUES(-3111853832543404393,-4444274326457682078);
INSERT INTO "message_owners" VALUES(-2317973747408776408,-4444274326457682078);
INSERT INTO "message_owners" VALUES(-8650975933781429896,-4444274326457682078);
INSERT INTO "message_owners" VALUES(-8426593418044213285,-4444274326457682078);
INSERT INTO "message_owners" VALUES(2497138584418147642,-4444274326457682078);
INSERT INTO "message_owners" VALUES(5821114240051568424,-4444274326457682078);
INSERT INTO "message_owners" VALUES(-89158033378347178,8752984533227496531);
INSERT INTO "message_owners" VALUES(6530282408829879419,8752984533227496531);
INSERT INTO "message_owners" VALUES(-3437245609013717414,8752984533227496531);
INSERT INTO "message_owners" VALUES(3274843256975714987,8752984533227496531);
INSERT INTO "message_owners" VALUES(2924502627120146381,8752984533227496531);
INSERT INTO "message_owners" VALUES(1262348541270094480,8752984533227496531);
INSERT INTO "message_owners" VALUES(-8897637480650073060,8752984533227496531);
CREATE TABLE meta_retrospections (
	batch_number BIGINT NOT NULL, 
	document TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	PRIMARY KEY (batch_number)
);
INSERT INTO "meta_retrospections" VALUES(1,'{"batch_id":"batch-0001","timestamp":"2026-01-05T12:00:00Z","policy_version":"1","policy_id":"dc4de876","is_full":true,"sessions_analyzed":["cmd_001","s000","047d64fa-fba6-499e-b5b3-8be38f4d1082","764199d8-d653-4220-85a7-862f29f7178c","s003"],"success_rate":0.4,"success_trend":"stable","trend":{"verdict":"insufficient_data","sessions":5,"overall":{"count":2,"total":5,"value":0.4,"low":0.1176,"high":0.7693},"log10_bayes_factor":null,"detectable_change":1.0,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":2,"also_changed":[]},"friction_trend":{"verdict":"insufficient_data","sessions":1,"overall":{"count":1,"total":5,"value":0.2,"low":0.0362,"high":0.6245},"log10_bayes_factor":null,"detectable_change":null,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":1,"also_changed":[]},"recurring_issues":[],"recurring_issue_rate":0.0,"learning_application_rate":0.0,"pool_application_rate":0.0,"learnings_total":3,"learnings_applied":0,"drift_score":0.5,"raw_drift":0.546,"drift_details":"1 of 2 learnings left the intent: “Refunds go through the ledger service” (unrelated).","topic_shift":null,"recommendations":[]}','f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "meta_retrospections" VALUES(2,'{"batch_id":"batch-0002","timestamp":"2026-01-06T03:00:00Z","policy_version":"1","policy_id":"dc4de876","is_full":true,"sessions_analyzed":["s006","s012","s015","s018"],"success_rate":0.25,"success_trend":"stable","trend":{"verdict":"insufficient_data","sessions":9,"overall":{"count":3,"total":9,"value":0.3333,"low":0.1206,"high":0.6458},"log10_bayes_factor":null,"detectable_change":1.0,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":2,"also_changed":[]},"friction_trend":{"verdict":"insufficient_data","sessions":2,"overall":{"count":2,"total":10,"value":0.2,"low":0.0567,"high":0.5098},"log10_bayes_factor":null,"detectable_change":null,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":1,"also_changed":[]},"recurring_issues":[{"failure_mode":"unclassified","count":4,"sessions":["s000","s006","s012","s018"],"suggested_fix":"Run `make migrate` after changing a model.","pattern_id":"pat-df2160c82d","title":"The tests failed on a missing column"}],"recurring_issue_rate":0.5,"learning_application_rate":0.25,"pool_application_rate":0.05,"learnings_total":6,"learnings_applied":1,"drift_score":1.0,"raw_drift":0.931,"drift_details":"1 of 1 learning left the intent: “Build the storefront with webpack” (unrelated).","topic_shift":null,"recommendations":["The tests failed on a missing column: Run `make migrate` after changing a model."]}','73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "meta_retrospections" VALUES(3,'{"batch_id":"batch-0003","timestamp":"2026-01-06T18:00:00Z","policy_version":"2","policy_id":"9fad8fc3","is_full":true,"sessions_analyzed":["s021","s024","s027","s030","s033"],"success_rate":0.6,"success_trend":"stable","trend":{"verdict":"insufficient_data","sessions":14,"overall":{"count":6,"total":14,"value":0.4286,"low":0.2138,"high":0.6741},"log10_bayes_factor":null,"detectable_change":1.0,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":2,"also_changed":[]},"friction_trend":{"verdict":"insufficient_data","sessions":4,"overall":{"count":4,"total":19,"value":0.2105,"low":0.0851,"high":0.4333},"log10_bayes_factor":null,"detectable_change":0.081,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":1,"also_changed":[]},"recurring_issues":[{"failure_mode":"unclassified","count":6,"sessions":["s000","s006","s012","s018","s024","s030"],"suggested_fix":"Run `make migrate` after changing a model.","pattern_id":"pat-df2160c82d","title":"The tests failed on a missing column"},{"failure_mode":"tool_misuse","count":4,"sessions":["s003","s012","s021","s030"],"suggested_fix":"Tell the agent not to pass `--no-stat` to `git`. In 4 of 4 cases it went away after the agent ran `git show --no-patch` instead.","pattern_id":"pat-79d8ac1869","title":"Calls `git` with `--no-stat`, an option that it refuses"},{"failure_mode":"setup_failure","count":3,"sessions":["s000","s018","s027"],"suggested_fix":"Stop the dev server before `make e2e`.","pattern_id":"pat-1d64d809d6","title":"The browser tests could not start"},{"failure_mode":"setup_failure","count":3,"sessions":["s000","s012","s024"],"suggested_fix":"Run `make fonts` before rendering a PDF.","pattern_id":"pat-c9172b147c","title":"The invoice PDF had empty boxes"}],"recurring_issue_rate":1.0,"learning_application_rate":0.2,"pool_application_rate":0.0364,"learnings_total":8,"learnings_applied":1,"drift_score":0.0,"raw_drift":null,"drift_details":"The batch has no reported learnings.","topic_shift":null,"recommendations":["The tests failed on a missing column: Run `make migrate` after changing a model.","Calls `git` with `--no-stat`, an option that it refuses: Tell the agent not to pass `--no-stat` to `git`. In 4 of 4 cases it went away after the agent ran `git show --no-patch` instead.","The browser tests could not start: Stop the dev server before `make e2e`.","The invoice PDF had empty boxes: Run `make fonts` before rendering a PDF."]}','73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "meta_retrospections" VALUES(4,'{"batch_id":"batch-0004","timestamp":"2026-01-07T09:00:00Z","policy_version":"2","policy_id":"9fad8fc3","is_full":true,"sessions_analyzed":["s036","s039","s042","s045","s048"],"success_rate":0.4,"success_trend":"stable","trend":{"verdict":"insufficient_data","sessions":19,"overall":{"count":8,"total":19,"value":0.4211,"low":0.2314,"high":0.6372},"log10_bayes_factor":null,"detectable_change":0.933,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":2,"also_changed":[]},"friction_trend":{"verdict":"insufficient_data","sessions":5,"overall":{"count":5,"total":24,"value":0.2083,"low":0.0924,"high":0.4047},"log10_bayes_factor":null,"detectable_change":0.066,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":1,"also_changed":[]},"recurring_issues":[{"failure_mode":"unclassified","count":9,"sessions":["s000","s006","s012","s018","s024","s030","s036","s042","s048"],"suggested_fix":"Run `make migrate` after changing a model.","pattern_id":"pat-df2160c82d","title":"The tests failed on a missing column"},{"failure_mode":"setup_failure","count":5,"sessions":["s000","s018","s027","s036","s045"],"suggested_fix":"Stop the dev server before `make e2e`.","pattern_id":"pat-1d64d809d6","title":"The browser tests could not start"},{"failure_mode":"tool_misuse","count":5,"sessions":["s003","s012","s021","s030","s039"],"suggested_fix":"Tell the agent not to pass `--no-stat` to `git`. In 5 of 5 cases it went away after the agent ran `git show --no-patch` instead.","pattern_id":"pat-79d8ac1869","title":"Calls `git` with `--no-stat`, an option that it refuses"},{"failure_mode":"setup_failure","count":5,"sessions":["s000","s012","s024","s036","s048"],"suggested_fix":"Run `make fonts` before rendering a PDF.","pattern_id":"pat-c9172b147c","title":"The invoice PDF had empty boxes"}],"recurring_issue_rate":1.0,"learning_application_rate":0.2,"pool_application_rate":0.0306,"learnings_total":9,"learnings_applied":1,"drift_score":0.0,"raw_drift":null,"drift_details":"The batch has no reported learnings.","topic_shift":null,"recommendations":["Retire the lessons that the agent gets and has no use for; the dashboard shows how often each is applied.","The tests failed on a missing column: Run `make migrate` after changing a model.","The browser tests could not start: Stop the dev server before `make e2e`.","Calls `git` with `--no-stat`, an option that it refuses: Tell the agent not to pass `--no-stat` to `git`. In 5 of 5 cases it went away after the agent ran `git show --no-patch` instead.","The invoice PDF had empty boxes: Run `make fonts` before rendering a PDF."]}','73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "meta_retrospections" VALUES(5,'{"batch_id":"batch-0005","timestamp":"2026-01-08T00:00:00Z","policy_version":"2","policy_id":"9fad8fc3","is_full":true,"sessions_analyzed":["s051","s054","s057","s060","s063"],"success_rate":0.6,"success_trend":"stable","trend":{"verdict":"stable","sessions":24,"overall":{"count":11,"total":24,"value":0.4583,"low":0.2789,"high":0.6493},"log10_bayes_factor":-0.16,"detectable_change":0.835,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":2,"also_changed":[]},"friction_trend":{"verdict":"insufficient_data","sessions":5,"overall":{"count":5,"total":24,"value":0.2083,"low":0.0924,"high":0.4047},"log10_bayes_factor":null,"detectable_change":0.066,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":1,"also_changed":[]},"recurring_issues":[{"failure_mode":"unclassified","count":11,"sessions":["s000","s006","s012","s018","s024","s030","s036","s042","s048","s054","s060"],"suggested_fix":"Run `make migrate` after changing a model.","pattern_id":"pat-df2160c82d","title":"The tests failed on a missing column"},{"failure_mode":"setup_failure","count":7,"sessions":["s000","s018","s027","s036","s045","s054","s063"],"suggested_fix":"Stop the dev server before `make e2e`.","pattern_id":"pat-1d64d809d6","title":"The browser tests could not start"},{"failure_mode":"setup_failure","count":6,"sessions":["s000","s012","s024","s036","s048","s060"],"suggested_fix":"Run `make fonts` before rendering a PDF.","pattern_id":"pat-c9172b147c","title":"The invoice PDF had empty boxes"}],"recurring_issue_rate":1.0,"learning_application_rate":0.2,"pool_application_rate":0.028,"learnings_total":9,"learnings_applied":1,"drift_score":0.0,"raw_drift":null,"drift_details":"The batch has no reported learnings.","topic_shift":null,"recommendations":["Retire the lessons that the agent gets and has no use for; the dashboard shows how often each is applied.","The tests failed on a missing column: Run `make migrate` after changing a model.","The browser tests could not start: Stop the dev server before `make e2e`.","The invoice PDF had empty boxes: Run `make fonts` before rendering a PDF."]}','70b3878c-b77a-4fb8-9c98-24edf2e96a09');
INSERT INTO "meta_retrospections" VALUES(6,'{"batch_id":"batch-0006","timestamp":"2026-01-08T03:00:00Z","policy_version":"2","policy_id":"9fad8fc3","is_full":false,"sessions_analyzed":["s066"],"success_rate":0.0,"success_trend":"stable","trend":{"verdict":"stable","sessions":25,"overall":{"count":11,"total":25,"value":0.44,"low":0.2667,"high":0.6293},"log10_bayes_factor":-0.21,"detectable_change":0.816,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":2,"also_changed":[]},"friction_trend":{"verdict":"insufficient_data","sessions":6,"overall":{"count":6,"total":28,"value":0.2143,"low":0.1021,"high":0.3954},"log10_bayes_factor":null,"detectable_change":0.074,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":1,"also_changed":[]},"recurring_issues":[{"failure_mode":"unclassified","count":12,"sessions":["s000","s006","s012","s018","s024","s030","s036","s042","s048","s054","s060","s066"],"suggested_fix":"Run `make migrate` after changing a model.","pattern_id":"pat-df2160c82d","title":"The tests failed on a missing column"},{"failure_mode":"tool_misuse","count":6,"sessions":["s003","s012","s021","s030","s039","s066"],"suggested_fix":"Tell the agent not to pass `--no-stat` to `git`. In 6 of 6 cases it went away after the agent ran `git show --no-patch` instead.","pattern_id":"pat-79d8ac1869","title":"Calls `git` with `--no-stat`, an option that it refuses"}],"recurring_issue_rate":1.0,"learning_application_rate":0.0,"pool_application_rate":0.0263,"learnings_total":10,"learnings_applied":1,"drift_score":0.0,"raw_drift":null,"drift_details":"The batch has no reported learnings.","topic_shift":null,"recommendations":["Put the learnings that were missed where the agent reads them: run `retro init`, or use CLAUDE.md.","The tests failed on a missing column: Run `make migrate` after changing a model.","Calls `git` with `--no-stat`, an option that it refuses: Tell the agent not to pass `--no-stat` to `git`. In 6 of 6 cases it went away after the agent ran `git show --no-patch` instead."]}','70b3878c-b77a-4fb8-9c98-24edf2e96a09');
CREATE TABLE mutes (
	subject TEXT NOT NULL, 
	given_id TEXT NOT NULL, 
	history_ended_at DATETIME NOT NULL, 
	muted_at DATETIME NOT NULL, 
	PRIMARY KEY (subject)
);
INSERT INTO "mutes" VALUES('pat-1d64d809d6','pat-1d64d809d6','2026-01-08 03:00:00.000000','2026-12-29 03:34:03.446364');
CREATE TABLE pattern_merges (
	merged_id TEXT NOT NULL, 
	into_id TEXT NOT NULL, 
	batch_number BIGINT NOT NULL, 
	PRIMARY KEY (merged_id)
);
CREATE TABLE patterns (
	pattern_id TEXT NOT NULL, 
	title TEXT NOT NULL, 
	session_count BIGINT NOT NULL, 
	state TEXT NOT NULL, 
	mode TEXT NOT NULL, 
	failure_count BIGINT NOT NULL, 
	retries BIGINT, 
	minutes DOUBLE, 
	cost DOUBLE NOT NULL, 
	suggested_fix TEXT NOT NULL, 
	first_seen DATETIME NOT NULL, 
	last_seen DATETIME NOT NULL, 
	last_position BIGINT NOT NULL, 
	is_convincing BOOLEAN NOT NULL, 
	PRIMARY KEY (pattern_id)
);
INSERT INTO "patterns" VALUES('pat-d0c3945a40','In crew runs: abnormal status',1,'new','unclassified',1,NULL,NULL,1.0,'Give each task one goal and a check that tells when it is done.','2026-01-05 07:00:00.000000','2026-01-05 07:00:00.000000',1,0);
INSERT INTO "patterns" VALUES('pat-df2160c82d','The tests failed on a missing column',12,'ongoing','unclassified',12,NULL,NULL,12.0,'Run `make migrate` after changing a model.','2026-01-05 09:00:00.000000','2026-01-08 03:00:00.000000',26,1);
INSERT INTO "patterns" VALUES('pat-1d64d809d6','The browser tests could not start',7,'ongoing','setup_failure',7,NULL,NULL,7.0,'Stop the dev server before `make e2e`.','2026-01-05 09:00:00.000000','2026-01-08 00:00:00.000000',25,1);
INSERT INTO "patterns" VALUES('pat-c9172b147c','The invoice PDF had empty boxes',6,'ongoing','setup_failure',6,NULL,NULL,6.0,'Run `make fonts` before rendering a PDF.','2026-01-05 09:00:00.000000','2026-01-07 21:00:00.000000',24,1);
INSERT INTO "patterns" VALUES('pat-79d8ac1869','Calls `git` with `--no-stat`, an option that it refuses',6,'new','tool_misuse',6,6,4.0,7.0,'Tell the agent not to pass `--no-stat` to `git`. In 6 of 6 cases it went away after the agent ran `git show --no-patch` instead.','2026-01-05 12:00:00.000000','2026-01-08 03:00:00.000000',26,1);
CREATE TABLE phase_comparisons (
	experiment_id TEXT NOT NULL, 
	phase BIGINT NOT NULL, 
	baseline_phase BIGINT NOT NULL, 
	rate TEXT NOT NULL, 
	baseline TEXT NOT NULL, 
	paired_tasks BIGINT NOT NULL, 
	tasks_better BIGINT NOT NULL, 
	tasks_worse BIGINT NOT NULL, 
	p_value DOUBLE NOT NULL, 
	verdict TEXT NOT NULL, 
	PRIMARY KEY (experiment_id, phase)
);
INSERT INTO "phase_comparisons" VALUES('lessons',2,1,'{"count":1,"total":1,"value":1.0,"low":0.2065,"high":1.0}','{"count":0,"total":1,"value":0.0,"low":0.0,"high":0.7935}',0,0,0,1.0,'no clear difference');
CREATE TABLE policies (
	policy_id TEXT NOT NULL, 
	version TEXT NOT NULL, 
	content TEXT NOT NULL, 
	first_used_at DATETIME NOT NULL, 
	PRIMARY KEY (policy_id)
);
INSERT INTO "policies" VALUES('dc4de876','1','{"version":"1","timezone":"UTC","intent":{"primary_goals":["Write correct code that passes its tests","Learn patterns that carry over to other tasks","Repeat fewer failures"],"constraints":["Prefer simple solutions over clever ones","Test before calling it done","Do not introduce regressions"]},"thresholds":{"alert_on_drift_score":0.3,"alert_on_recurring_issues":3,"min_learning_application_rate":0.5,"max_recurring_issue_rate":0.25},"automation":{"meta_retrospect_every_n_sessions":5,"auto_apply_high_confidence_learnings":true,"high_confidence_threshold":0.8,"run_after_sessions":false},"experiments":{"holdout_rate":0.0},"reflection":{"automatic":true,"min_duration_seconds":300.0,"always_reflect_types":["review","architecture","security"],"reflect_on_failure":true,"reflect_on_retry":true,"deep_types":["architecture","security"],"quick_types":["docs","chore","question"],"analyst":"evidence","provider":"anthropic","model":null,"base_url":null,"max_calls_per_run":10,"concurrency":2,"timeout_seconds":120.0,"max_budget_usd":0.5},"proposals":{"threshold":3.5,"max_improvements":4,"max_skills":1,"max_open":10,"memory_file":null},"review":{"frequency":"weekly","sample_rate":0.05},"embedding":{"model":"all-MiniLM-L6-v2","backend":"auto","contradiction_model":null},"publishing":{"qdrant":null,"qdrant_collection":"retro","cypher":false},"projects":{"aliases":{}}}','2026-12-29 03:33:24.721116');
INSERT INTO "policies" VALUES('9fad8fc3','2','{"version":"2","timezone":"UTC","intent":{"primary_goals":["Write correct code that passes its tests","Learn patterns that carry over to other tasks","Repeat fewer failures"],"constraints":["Prefer simple solutions over clever ones","Test before calling it done","Do not introduce regressions"]},"thresholds":{"alert_on_drift_score":0.3,"alert_on_recurring_issues":3,"min_learning_application_rate":0.5,"max_recurring_issue_rate":0.25},"automation":{"meta_retrospect_every_n_sessions":5,"auto_apply_high_confidence_learnings":true,"high_confidence_threshold":0.8,"run_after_sessions":false},"experiments":{"holdout_rate":0.3},"reflection":{"automatic":true,"min_duration_seconds":300.0,"always_reflect_types":["review","architecture","security"],"reflect_on_failure":true,"reflect_on_retry":true,"deep_types":["architecture","security"],"quick_types":["docs","chore","question"],"analyst":"evidence","provider":"anthropic","model":null,"base_url":null,"max_calls_per_run":10,"concurrency":2,"timeout_seconds":120.0,"max_budget_usd":0.5},"proposals":{"threshold":3.5,"max_improvements":4,"max_skills":1,"max_open":10,"memory_file":null},"review":{"frequency":"weekly","sample_rate":0.05},"embedding":{"model":"all-MiniLM-L6-v2","backend":"auto","contradiction_model":null},"publishing":{"qdrant":null,"qdrant_collection":"retro","cypher":false},"projects":{"aliases":{}}}','2026-12-29 03:33:31.658988');
CREATE TABLE preference_signals (
	signal_id TEXT NOT NULL, 
	session_id TEXT NOT NULL, 
	ordinal BIGINT NOT NULL, 
	origin TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	statement TEXT NOT NULL, 
	cluster TEXT, 
	topic TEXT, 
	explicit BOOLEAN NOT NULL, 
	"temporary" BOOLEAN NOT NULL, 
	contradicts BOOLEAN NOT NULL, 
	preference TEXT, 
	opposes BOOLEAN NOT NULL, 
	path TEXT NOT NULL, 
	line BIGINT NOT NULL, 
	PRIMARY KEY (signal_id)
);
INSERT INTO "preference_signals" VALUES('sig-502bb7c43a371e','s012',0,'transcript','repeated_specification','From now on, keep commits small.',NULL,NULL,1,0,0,'lp:defaults:keep_commits_small',0,'transcripts/s012.jsonl',8);
CREATE TABLE preferences (
	name TEXT NOT NULL, 
	counter DOUBLE NOT NULL, 
	state TEXT NOT NULL, 
	statement TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	scope TEXT NOT NULL, 
	session_ids TEXT NOT NULL, 
	reinforcements BIGINT NOT NULL, 
	opposition DOUBLE NOT NULL, 
	"update" TEXT, 
	updated_statement TEXT, 
	last_seen DATETIME, 
	PRIMARY KEY (name)
);
INSERT INTO "preferences" VALUES('lp:defaults:keep_commits_small',3.0,'candidate','Keep commits small.','You stated it as a rule, in 1 independent session.','All tasks.','["s012"]',0,0.0,NULL,NULL,'2026-01-05 21:00:00.000000');
CREATE TABLE progress (
	step TEXT NOT NULL, 
	unit TEXT NOT NULL, 
	done BIGINT NOT NULL, 
	basis TEXT NOT NULL, 
	PRIMARY KEY (step)
);
INSERT INTO "progress" VALUES('sessions','revision',41,'5 shop');
INSERT INTO "progress" VALUES('crew_tasks','revision',41,'5 5 shop');
INSERT INTO "progress" VALUES('deliveries','revision',41,'5');
INSERT INTO "progress" VALUES('entries','revision',41,'5 shop');
INSERT INTO "progress" VALUES('failures','revision',41,'5');
INSERT INTO "progress" VALUES('phase_comparisons','revision',41,'5 shop');
INSERT INTO "progress" VALUES('expertise','revision',41,'5 5 shop');
INSERT INTO "progress" VALUES('success_factors','revision',41,'5 5 shop');
INSERT INTO "progress" VALUES('reflections','revision',41,'5 7add6e6fae');
INSERT INTO "progress" VALUES('learnings','revision',41,'5 5 7add6e6fae');
INSERT INTO "progress" VALUES('preference_signals','revision',41,'5 5 7add6e6fae');
INSERT INTO "progress" VALUES('embeddings','revision',41,'5 all-MiniLM-L6-v2 5fdc8e1daf');
INSERT INTO "progress" VALUES('failure_modes','revision',41,'5 all-MiniLM-L6-v2 5fdc8e1daf 5872cfcda1');
INSERT INTO "progress" VALUES('batches','batch',6,'');
INSERT INTO "progress" VALUES('drift_scores','batch',6,'');
INSERT INTO "progress" VALUES('lesson_sources','batch',6,'');
INSERT INTO "progress" VALUES('pattern_clusters','batch',6,'');
INSERT INTO "progress" VALUES('preferences','batch',6,'a5987d6aaf');
INSERT INTO "progress" VALUES('trends','batch',6,'');
INSERT INTO "progress" VALUES('application_rates','batch',6,'');
INSERT INTO "progress" VALUES('recurring_issues','batch',6,'');
INSERT INTO "progress" VALUES('settled_lessons','batch',6,'2d3ac8320c');
INSERT INTO "progress" VALUES('lessons','batch',6,'3c1bc513c9');
INSERT INTO "progress" VALUES('alerts','batch',6,'');
INSERT INTO "progress" VALUES('patterns','batch',6,'');
INSERT INTO "progress" VALUES('lesson_effects','batch',6,'29eee04732');
INSERT INTO "progress" VALUES('meta_retrospections','batch',6,'');
INSERT INTO "progress" VALUES('proposals','batch',6,'c61715a3f2');
INSERT INTO "progress" VALUES('weekly_report','revision',41,'');
CREATE TABLE proposals (
	id TEXT NOT NULL, 
	type TEXT NOT NULL, 
	title TEXT NOT NULL, 
	total DOUBLE, 
	state TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	category TEXT NOT NULL, 
	target_file TEXT, 
	problem TEXT NOT NULL, 
	root_cause TEXT, 
	proposed_change TEXT NOT NULL, 
	expected_impact TEXT, 
	text TEXT NOT NULL, 
	scores TEXT NOT NULL, 
	details TEXT NOT NULL, 
	edits TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	subject_ids TEXT NOT NULL, 
	session_ids TEXT NOT NULL, 
	opened_in BIGINT, 
	since TEXT, 
	policy_id TEXT NOT NULL, 
	run_id TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "proposals" VALUES('IMP-005','improvement','Say when a task is done',3.0,'held','Its total is under 3.5.','template_update','templates/decomposer.md','In cmd_001: abnormal status, degraded quality and incomplete. Task 1 (Add the codes): its status is partial, its quality is YELLOW and it is 60% complete.','Task 1: clarity of instructions (1.5 of 3), since its instructions are a line or two; task design (0.5 of 3), since part of its work was left undone. Nothing points to the other 5 sides.','Add to templates/decomposer.md: “State in each task its inputs, the file to write, and the checks that its result must pass. Leave no choice to words such as “as needed”.”','In a run like this one, up to 1 of 1 task would not fail.','State in each task its inputs, the file to write, and the checks that its result must pass. Leave no choice to words such as “as needed”.','[{"name":"recurrence","value":1,"reason":"It came up in 1 task."},{"name":"impact","value":5,"reason":"It touches 1 of 1 task (100%)."},{"name":"generality","value":1,"reason":"It has come up only once."},{"name":"feasibility","value":5,"reason":"It takes a few lines."}]','{"pattern_id":"pat-d0c3945a40","tasks":"1"}','[]','crew clarity of instructions templates/decomposer.md','["crew-clarity_of_instructions"]','["cmd_001"]',NULL,NULL,'9fad8fc3','31c1aee2-e898-47cf-8bfb-e47fe62381b1');
INSERT INTO "proposals" VALUES('LP-001','preference','Learn a preference: Keep commits small.',NULL,'open','It passed every filter.','defaults','.claude/rules/retro.md','You stated it as a rule, in 1 independent session.',NULL,'Add to .claude/rules/retro.md: “Keep commits small.”',NULL,'Keep commits small.','[]','{"name":"lp:defaults:keep_commits_small","what":"The user wants this unasked: Keep commits small.","evidence":"You stated it as a rule, in 1 independent session.","scope":"All tasks.","action":"Keep commits small."}','[{"operation":"add_rule","path":".claude/rules/retro.md","subject":"","content":"Keep commits small."},{"operation":"add_entity","path":".claude/meta/approved-memory.jsonl","subject":"lp:defaults:keep_commits_small","content":"{\"type\": \"entity\", \"name\": \"lp:defaults:keep_commits_small\", \"entityType\": \"learned_preference\", \"observations\": [\"[What] The user wants this unasked: Keep commits small. [Evidence] You stated it as a rule, in 1 independent session. [Scope] All tasks. [Action] Keep commits small.\"]}"}]','prefer lp:defaults:keep_commits_small 43c275faab','["lp:defaults:keep_commits_small"]','["s012"]',3,NULL,'9fad8fc3','31c1aee2-e898-47cf-8bfb-e47fe62381b1');
INSERT INTO "proposals" VALUES('IMP-003','improvement','Add a rule against: Calls `git` with `--no-stat`, an option that it refuses',3.8,'open','Its total reaches 3.5.','claude_md_update','.claude/rules/retro.md','It came up in 6 of 6 sessions. It cost about 6 tool calls.','No written rule covers it, and no session states a cause.','Add to .claude/rules/retro.md: “Do not pass `--no-stat` to `git show`; it is refused here. `git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.”','At most, 100% of sessions are spared it.','Do not pass `--no-stat` to `git show`; it is refused here. `git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.','[{"name":"recurrence","value":4,"reason":"It came up in 6 sessions."},{"name":"impact","value":4,"reason":"It touches 6 of 6 sessions, counted as of 20 while the history is short (30%)."},{"name":"generality","value":2,"reason":"It was seen only in bugfix tasks."},{"name":"feasibility","value":5,"reason":"It takes a few lines."}]','{"point":"Do not pass `--no-stat` to `git show`; it is refused here."}','[{"operation":"add_rule","path":".claude/rules/retro.md","subject":"les-e6253c91b1","content":"Do not pass `--no-stat` to `git show`; it is refused here. `git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place."}]','rule pat-79d8ac1869','["pat-79d8ac1869","les-e6253c91b1"]','["s003","s012","s021","s030","s039","s066"]',3,NULL,'9fad8fc3','73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "proposals" VALUES('MCP-002','knowledge','Keep as knowledge: `git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.',NULL,'held','Another proposal is about the same: “Add a rule against: Calls `git` with `--no-stat`, an option that it refuses”','failure_pattern','.claude/meta/approved-memory.jsonl','It was learned in 5 independent sessions.',NULL,'Export `python:process:git_show_refuses_option` to .claude/meta/approved-memory.jsonl.',NULL,'`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.','[]','{"name":"python:process:git_show_refuses_option","priority":"high","observation":"[What] `git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place. [Evidence] It was learned in 5 independent sessions. [Scope] Seen in bugfix tasks, in python."}','[{"operation":"add_entity","path":".claude/meta/approved-memory.jsonl","subject":"python:process:git_show_refuses_option","content":"{\"type\": \"entity\", \"name\": \"python:process:git_show_refuses_option\", \"entityType\": \"failure_pattern\", \"observations\": [\"[What] `git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place. [Evidence] It was learned in 5 independent sessions. [Scope] Seen in bugfix tasks, in python.\"]}"}]','keep les-e6253c91b1','["les-e6253c91b1"]','["s003","s012","s021","s030","s039","s066"]',NULL,NULL,'9fad8fc3','73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "proposals" VALUES('MCP-004','knowledge','Keep as knowledge: Do not pass `--no-stat` to `git show`; it is refused here. `git show` refuses the option `--no-stat` here; it worked…',NULL,'held','Another proposal is about the same: “Add a rule against: Calls `git` with `--no-stat`, an option that it refuses”','anti_pattern','.claude/meta/approved-memory.jsonl','In 6 sessions: Calls `git` with `--no-stat`, an option that it refuses. Its requests have nothing in common.',NULL,'Export `antipattern:tool_misuse:git_stat_option_refuses` to .claude/meta/approved-memory.jsonl.',NULL,'Do not pass `--no-stat` to `git show`; it is refused here. `git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.','[]','{"name":"antipattern:tool_misuse:git_stat_option_refuses","priority":"medium","observation":"[What] Do not pass `--no-stat` to `git show`; it is refused here. `git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place. [Evidence] In 6 sessions: Calls `git` with `--no-stat`, an option that it refuses. Its requests have nothing in common. [Scope] Seen in bugfix tasks, in python.","task_type":"bugfix","error_pattern":"Calls `git` with `--no-stat`, an option that it refuses","request":"Its requests have nothing in common.","root_cause":"Not stated.","mitigation":"Do not pass `--no-stat` to `git show`; it is refused here. `git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.","point":"Do not pass `--no-stat` to `git show`; it is refused here."}','[{"operation":"add_entity","path":".claude/meta/approved-memory.jsonl","subject":"antipattern:tool_misuse:git_stat_option_refuses","content":"{\"type\": \"entity\", \"name\": \"antipattern:tool_misuse:git_stat_option_refuses\", \"entityType\": \"anti_pattern\", \"observations\": [\"[What] Do not pass `--no-stat` to `git show`; it is refused here. `git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place. [Evidence] In 6 sessions: Calls `git` with `--no-stat`, an option that it refuses. Its requests have nothing in common. [Scope] Seen in bugfix tasks, in python.\"]}"}]','keep pat-79d8ac1869','["pat-79d8ac1869"]','["s003","s012","s021","s030","s039","s066"]',NULL,NULL,'9fad8fc3','73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "proposals" VALUES('IMP-004','improvement','Add a rule against: The invoice PDF had empty boxes',3.8,'open','Its total reaches 3.5.','claude_md_update','.claude/rules/retro.md','It came up in 6 of 22 sessions.','The fonts were not installed.','Add to .claude/rules/retro.md: “Run `make fonts` before rendering a PDF.”','At most, 27% of sessions are spared it.','Run `make fonts` before rendering a PDF.','[{"name":"recurrence","value":4,"reason":"It came up in 6 sessions."},{"name":"impact","value":4,"reason":"It touches 6 of 22 sessions (27%)."},{"name":"generality","value":2,"reason":"It was seen only in bugfix tasks."},{"name":"feasibility","value":5,"reason":"It takes a few lines."}]','{}','[{"operation":"add_rule","path":".claude/rules/retro.md","subject":"","content":"Run `make fonts` before rendering a PDF."}]','rule pat-c9172b147c','["pat-c9172b147c"]','["s000","s012","s024","s036","s048","s060"]',3,NULL,'9fad8fc3','ba99853d-ccac-45a6-a3fa-b0d17eb4cbb6');
INSERT INTO "proposals" VALUES('MCP-005','knowledge','Keep as knowledge: Run `make fonts` before rendering a PDF.',NULL,'held','Another proposal is about the same: “Add a rule against: The invoice PDF had empty boxes”','anti_pattern','.claude/meta/approved-memory.jsonl','In 6 sessions: The invoice PDF had empty boxes. Cause: The fonts were not installed. Its requests have nothing in common.',NULL,'Export `antipattern:setup_failure:invoice_pdf_empty_boxes` to .claude/meta/approved-memory.jsonl.',NULL,'Run `make fonts` before rendering a PDF.','[]','{"name":"antipattern:setup_failure:invoice_pdf_empty_boxes","priority":"medium","observation":"[What] Run `make fonts` before rendering a PDF. [Evidence] In 6 sessions: The invoice PDF had empty boxes. Cause: The fonts were not installed. Its requests have nothing in common. [Scope] Seen in bugfix tasks, in python.","task_type":"bugfix","error_pattern":"The invoice PDF had empty boxes","request":"Its requests have nothing in common.","root_cause":"The fonts were not installed.","mitigation":"Run `make fonts` before rendering a PDF."}','[{"operation":"add_entity","path":".claude/meta/approved-memory.jsonl","subject":"antipattern:setup_failure:invoice_pdf_empty_boxes","content":"{\"type\": \"entity\", \"name\": \"antipattern:setup_failure:invoice_pdf_empty_boxes\", \"entityType\": \"anti_pattern\", \"observations\": [\"[What] Run `make fonts` before rendering a PDF. [Evidence] In 6 sessions: The invoice PDF had empty boxes. Cause: The fonts were not installed. Its requests have nothing in common. [Scope] Seen in bugfix tasks, in python.\"]}"}]','keep pat-c9172b147c','["pat-c9172b147c"]','["s000","s012","s024","s036","s048","s060"]',NULL,NULL,'9fad8fc3','ba99853d-ccac-45a6-a3fa-b0d17eb4cbb6');
INSERT INTO "proposals" VALUES('IMP-002','improvement','Add a rule against: The browser tests could not start',4.1,'rejected','Rejected by Synthetic User: CI does that','claude_md_update','.claude/rules/retro.md','It came up in 7 of 22 sessions.','Port 8000 was in use.','Add to .claude/rules/retro.md: “Stop the dev server before `make e2e`.”','At most, 32% of sessions are spared it.','Stop the dev server before `make e2e`.','[{"name":"recurrence","value":4,"reason":"It came up in 7 sessions."},{"name":"impact","value":5,"reason":"It touches 7 of 22 sessions (32%)."},{"name":"generality","value":2,"reason":"It was seen only in bugfix tasks."},{"name":"feasibility","value":5,"reason":"It takes a few lines."}]','{}','[{"operation":"add_rule","path":".claude/rules/retro.md","subject":"","content":"Stop the dev server before `make e2e`."}]','rule pat-1d64d809d6','["pat-1d64d809d6"]','["s000","s018","s027","s036","s045","s054","s063"]',3,NULL,'9fad8fc3','73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "proposals" VALUES('IMP-001','improvement','Add a rule against: The tests failed on a missing column',4.4,'approved','Approved by Synthetic User: It cost us an hour','claude_md_update','.claude/rules/retro.md','It came up in 12 of 22 sessions.','The migration was not applied.','Add to .claude/rules/retro.md: “Run `make migrate` after changing a model.”','At most, 55% of sessions are spared it.','Run `make migrate` after changing a model.','[{"name":"recurrence","value":5,"reason":"Structural: it came up in 12 sessions."},{"name":"impact","value":5,"reason":"It touches 12 of 22 sessions (55%)."},{"name":"generality","value":2,"reason":"It was seen only in bugfix tasks."},{"name":"feasibility","value":5,"reason":"It takes a few lines."}]','{}','[{"operation":"add_rule","path":".claude/rules/retro.md","subject":"","content":"Run `make migrate` after changing a model."}]','rule pat-df2160c82d','["pat-df2160c82d"]','["s000","s006","s012","s018","s024","s030","s036","s042","s048","s054","s060","s066"]',3,'No session since could show it.','9fad8fc3','aca0bf04-0930-4a21-8eb6-2b72da8b10c2');
INSERT INTO "proposals" VALUES('MCP-001','knowledge','Keep as knowledge: Run `make migrate` after changing a model.',NULL,'dropped','It is already known: “Run `make migrate` after changing a model.” (.claude/rules/retro.md:4) says so.','anti_pattern','.claude/meta/approved-memory.jsonl','In 12 sessions: The tests failed on a missing column. Cause: The migration was not applied. Its requests have nothing in common.',NULL,'Export `antipattern:general:missing_column` to .claude/meta/approved-memory.jsonl.',NULL,'Run `make migrate` after changing a model.','[]','{"name":"antipattern:general:missing_column","priority":"high","observation":"[What] Run `make migrate` after changing a model. [Evidence] In 12 sessions: The tests failed on a missing column. Cause: The migration was not applied. Its requests have nothing in common. [Scope] Seen in bugfix tasks, in python.","task_type":"bugfix","error_pattern":"The tests failed on a missing column","request":"Its requests have nothing in common.","root_cause":"The migration was not applied.","mitigation":"Run `make migrate` after changing a model."}','[{"operation":"add_entity","path":".claude/meta/approved-memory.jsonl","subject":"antipattern:general:missing_column","content":"{\"type\": \"entity\", \"name\": \"antipattern:general:missing_column\", \"entityType\": \"anti_pattern\", \"observations\": [\"[What] Run `make migrate` after changing a model. [Evidence] In 12 sessions: The tests failed on a missing column. Cause: The migration was not applied. Its requests have nothing in common. [Scope] Seen in bugfix tasks, in python.\"]}"}]','keep pat-df2160c82d','["pat-df2160c82d"]','["s000","s006","s012","s018","s024","s030","s036","s042","s048","s054","s060","s066"]',NULL,NULL,'9fad8fc3','aca0bf04-0930-4a21-8eb6-2b72da8b10c2');
INSERT INTO "proposals" VALUES('MCP-003','knowledge','Keep as knowledge: Stop the dev server before `make e2e`.',NULL,'dropped','The evidence no longer calls for it.','anti_pattern','.claude/meta/approved-memory.jsonl','In 7 sessions: The browser tests could not start. Cause: Port 8000 was in use. Its requests have nothing in common.',NULL,'Export `antipattern:setup_failure:browser_start` to .claude/meta/approved-memory.jsonl.',NULL,'Stop the dev server before `make e2e`.','[]','{"name":"antipattern:setup_failure:browser_start","priority":"medium","observation":"[What] Stop the dev server before `make e2e`. [Evidence] In 7 sessions: The browser tests could not start. Cause: Port 8000 was in use. Its requests have nothing in common. [Scope] Seen in bugfix tasks.","task_type":"bugfix","error_pattern":"The browser tests could not start","request":"Its requests have nothing in common.","root_cause":"Port 8000 was in use.","mitigation":"Stop the dev server before `make e2e`."}','[{"operation":"add_entity","path":".claude/meta/approved-memory.jsonl","subject":"antipattern:setup_failure:browser_start","content":"{\"type\": \"entity\", \"name\": \"antipattern:setup_failure:browser_start\", \"entityType\": \"anti_pattern\", \"observations\": [\"[What] Stop the dev server before `make e2e`. [Evidence] In 7 sessions: The browser tests could not start. Cause: Port 8000 was in use. Its requests have nothing in common. [Scope] Seen in bugfix tasks.\"]}"}]','keep pat-1d64d809d6','["pat-1d64d809d6"]','["s000","s018","s027","s036","s045","s054","s063"]',NULL,NULL,'9fad8fc3','70b3878c-b77a-4fb8-9c98-24edf2e96a09');
CREATE TABLE recurring_issue_rates (
	batch_number BIGINT NOT NULL, 
	recurring_issue_rate DOUBLE NOT NULL, 
	failures BIGINT NOT NULL, 
	occurrences TEXT NOT NULL, 
	other_occurrences BIGINT NOT NULL, 
	PRIMARY KEY (batch_number)
);
INSERT INTO "recurring_issue_rates" VALUES(1,0.0,5,'{}',5);
INSERT INTO "recurring_issue_rates" VALUES(2,0.5,6,'{"pat-df2160c82d":3}',3);
INSERT INTO "recurring_issue_rates" VALUES(3,1.0,6,'{"pat-79d8ac1869":2,"pat-df2160c82d":2,"pat-c9172b147c":1,"pat-1d64d809d6":1}',0);
INSERT INTO "recurring_issue_rates" VALUES(4,1.0,8,'{"pat-df2160c82d":3,"pat-1d64d809d6":2,"pat-c9172b147c":2,"pat-79d8ac1869":1}',0);
INSERT INTO "recurring_issue_rates" VALUES(5,1.0,5,'{"pat-df2160c82d":2,"pat-1d64d809d6":2,"pat-c9172b147c":1}',0);
INSERT INTO "recurring_issue_rates" VALUES(6,1.0,2,'{"pat-df2160c82d":1,"pat-79d8ac1869":1}',0);
CREATE TABLE recurring_issues (
	batch_number BIGINT NOT NULL, 
	subject TEXT NOT NULL, 
	pattern_id TEXT, 
	failure_mode TEXT NOT NULL, 
	title TEXT NOT NULL, 
	count BIGINT NOT NULL, 
	sessions TEXT NOT NULL, 
	failure_ids TEXT NOT NULL, 
	suggested_fix TEXT NOT NULL, 
	is_convincing BOOLEAN NOT NULL, 
	change TEXT, 
	PRIMARY KEY (batch_number, subject)
);
INSERT INTO "recurring_issues" VALUES(2,'pat-df2160c82d','pat-df2160c82d','unclassified','The tests failed on a missing column',4,'["s000","s006","s012","s018"]','["fail-c4ed00f54135d7","fail-502bb7c43a371e","fail-964067454d4b73"]','Run `make migrate` after changing a model.',1,'crossed');
INSERT INTO "recurring_issues" VALUES(3,'pat-df2160c82d','pat-df2160c82d','unclassified','The tests failed on a missing column',6,'["s000","s006","s012","s018","s024","s030"]','["fail-b4c4b876e67dd0","fail-1d906c44dac53d"]','Run `make migrate` after changing a model.',1,NULL);
INSERT INTO "recurring_issues" VALUES(3,'pat-79d8ac1869','pat-79d8ac1869','tool_misuse','Calls `git` with `--no-stat`, an option that it refuses',4,'["s003","s012","s021","s030"]','["fail-f9754b98b95ae4","fail-a052bd0e327476"]','Tell the agent not to pass `--no-stat` to `git`. In 4 of 4 cases it went away after the agent ran `git show --no-patch` instead.',1,'crossed');
INSERT INTO "recurring_issues" VALUES(3,'pat-1d64d809d6','pat-1d64d809d6','setup_failure','The browser tests could not start',3,'["s000","s018","s027"]','["fail-403a0a3386ad43"]','Stop the dev server before `make e2e`.',1,'crossed');
INSERT INTO "recurring_issues" VALUES(3,'pat-c9172b147c','pat-c9172b147c','setup_failure','The invoice PDF had empty boxes',3,'["s000","s012","s024"]','["fail-500b086b7bb939"]','Run `make fonts` before rendering a PDF.',1,'crossed');
INSERT INTO "recurring_issues" VALUES(4,'pat-df2160c82d','pat-df2160c82d','unclassified','The tests failed on a missing column',9,'["s000","s006","s012","s018","s024","s030","s036","s042","s048"]','["fail-c3ed4968159e12","fail-003d08fa046482","fail-967f21c652f78e"]','Run `make migrate` after changing a model.',1,NULL);
INSERT INTO "recurring_issues" VALUES(4,'pat-1d64d809d6','pat-1d64d809d6','setup_failure','The browser tests could not start',5,'["s000","s018","s027","s036","s045"]','["fail-0e38518493a457","fail-b7cb2599b4334a"]','Stop the dev server before `make e2e`.',1,NULL);
INSERT INTO "recurring_issues" VALUES(4,'pat-79d8ac1869','pat-79d8ac1869','tool_misuse','Calls `git` with `--no-stat`, an option that it refuses',5,'["s003","s012","s021","s030","s039"]','["fail-ab4891da9b527a"]','Tell the agent not to pass `--no-stat` to `git`. In 5 of 5 cases it went away after the agent ran `git show --no-patch` instead.',1,NULL);
INSERT INTO "recurring_issues" VALUES(4,'pat-c9172b147c','pat-c9172b147c','setup_failure','The invoice PDF had empty boxes',5,'["s000","s012","s024","s036","s048"]','["fail-4437362563b8ae","fail-56f0b7b1c8a3ed"]','Run `make fonts` before rendering a PDF.',1,NULL);
INSERT INTO "recurring_issues" VALUES(5,'pat-df2160c82d','pat-df2160c82d','unclassified','The tests failed on a missing column',11,'["s000","s006","s012","s018","s024","s030","s036","s042","s048","s054","s060"]','["fail-da928e9cb2fe03","fail-5e3f6c11efd8f3"]','Run `make migrate` after changing a model.',1,NULL);
INSERT INTO "recurring_issues" VALUES(5,'pat-1d64d809d6','pat-1d64d809d6','setup_failure','The browser tests could not start',7,'["s000","s018","s027","s036","s045","s054","s063"]','["fail-a711215e18e979","fail-aa6a7ad6dc1771"]','Stop the dev server before `make e2e`.',1,NULL);
INSERT INTO "recurring_issues" VALUES(5,'pat-c9172b147c','pat-c9172b147c','setup_failure','The invoice PDF had empty boxes',6,'["s000","s012","s024","s036","s048","s060"]','["fail-1f16c1372d6496"]','Run `make fonts` before rendering a PDF.',1,NULL);
INSERT INTO "recurring_issues" VALUES(6,'pat-df2160c82d','pat-df2160c82d','unclassified','The tests failed on a missing column',12,'["s000","s006","s012","s018","s024","s030","s036","s042","s048","s054","s060","s066"]','["fail-0fc3c50ff5488b"]','Run `make migrate` after changing a model.',1,NULL);
INSERT INTO "recurring_issues" VALUES(6,'pat-79d8ac1869','pat-79d8ac1869','tool_misuse','Calls `git` with `--no-stat`, an option that it refuses',6,'["s003","s012","s021","s030","s039","s066"]','["fail-5bd1073b1268a9"]','Tell the agent not to pass `--no-stat` to `git`. In 6 of 6 cases it went away after the agent ran `git show --no-patch` instead.',1,NULL);
CREATE TABLE reflections (
	session_id TEXT NOT NULL, 
	reflection_id TEXT NOT NULL, 
	timestamp DATETIME NOT NULL, 
	task_type TEXT, 
	depth TEXT NOT NULL, 
	analyst TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	note TEXT, 
	ask_again_at DATETIME, 
	basis TEXT NOT NULL, 
	document TEXT NOT NULL, 
	PRIMARY KEY (session_id)
);
INSERT INTO "reflections" VALUES('s030','ref-df0a026227','2026-01-06 15:02:00.000000','bugfix','deep','evidence','It ended in failure.',NULL,NULL,'a6778b6c87','{"reflection_id":"ref-df0a026227","task_id":"s030","session_id":"s030","timestamp":"2026-01-06T15:02:00Z","description":"Fix the rounding of cart totals","task_type":"bugfix","domain":"python","outcome":"failure","depth":"deep","analyst":"evidence","note":null,"what_worked":["After `git show --no-stat` failed, it ran `git show --no-patch` instead. (lines 3, 5)"],"what_didnt_work":["The tests failed on a missing column","`git show --no-stat` failed: “fatal: unrecognized argument: --no-stat” (line 3)","It changed `cart.py` and ran no test or build. (line 7)"],"key_insights":[],"patterns_identified":[{"pattern_id":"pat-79d8ac1869","title":"Calls `git` with `--no-stat`, an option that it refuses","other_sessions":3}],"learnings_extracted":[{"content":"`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.","confidence":0.85,"domain":"python","scope":"context","category":"process","path":"transcripts/s030.jsonl","lines":[3,5],"from_tool_output":false,"worded_by_model":false}],"beliefs_to_update":[{"content":"`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.","confidence":0.85}],"expertise_updates":[{"agent_id":"example-model-1","domain":"bugfix","performance_delta":-0.0223,"estimate":0.4464}],"future_recommendations":["Tell the agent not to pass `--no-stat` to `git`. 3 other sessions met this too.","Say in CLAUDE.md how the tests are run, and to run them before calling a change done."],"causes":[],"preference_signals":[],"transcript_mark":"605219758b"}');
INSERT INTO "reflections" VALUES('s021','ref-4eee1d1c63','2026-01-06 06:02:40.000000','bugfix','standard','evidence','It needed a retry after 1 error.',NULL,NULL,'34ff67648d','{"reflection_id":"ref-4eee1d1c63","task_id":"s021","session_id":"s021","timestamp":"2026-01-06T06:02:40Z","description":"Fix the rounding of cart totals","task_type":"bugfix","domain":"python","outcome":"success","depth":"standard","analyst":"evidence","note":null,"what_worked":["After `git show --no-stat` failed, it ran `git show --no-patch` instead. (lines 3, 5)","`pytest` passed after its last change to the code. (line 9)"],"what_didnt_work":["`git show --no-stat` failed: “fatal: unrecognized argument: --no-stat” (line 3)"],"key_insights":[],"patterns_identified":[{"pattern_id":"pat-79d8ac1869","title":"Calls `git` with `--no-stat`, an option that it refuses","other_sessions":3}],"learnings_extracted":[{"content":"`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.","confidence":0.85,"domain":"python","scope":"context","category":"process","path":"transcripts/s021.jsonl","lines":[3,5],"from_tool_output":false,"worded_by_model":false}],"beliefs_to_update":[{"content":"`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.","confidence":0.85}],"expertise_updates":[{"agent_id":"example-model-1","domain":"bugfix","performance_delta":0.0307,"estimate":0.4786}],"future_recommendations":["Tell the agent not to pass `--no-stat` to `git`. 3 other sessions met this too."],"causes":[],"preference_signals":[],"transcript_mark":"5af01d8b0f"}');
INSERT INTO "reflections" VALUES('s003','ref-15817969c2','2026-01-05 12:02:40.000000','bugfix','standard','evidence','It needed a retry after 1 error.',NULL,NULL,'e3014272b9','{"reflection_id":"ref-15817969c2","task_id":"s003","session_id":"s003","timestamp":"2026-01-05T12:02:40Z","description":"Fix the rounding of cart totals","task_type":"bugfix","domain":"python","outcome":"success","depth":"standard","analyst":"evidence","note":null,"what_worked":["After `git show --no-stat` failed, it ran `git show --no-patch` instead. (lines 3, 5)","`pytest` passed after its last change to the code. (line 9)"],"what_didnt_work":["`git show --no-stat` failed: “fatal: unrecognized argument: --no-stat” (line 3)"],"key_insights":[],"patterns_identified":[{"pattern_id":"pat-79d8ac1869","title":"Calls `git` with `--no-stat`, an option that it refuses","other_sessions":3}],"learnings_extracted":[{"content":"`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.","confidence":0.85,"domain":"python","scope":"context","category":"process","path":"transcripts/s003.jsonl","lines":[3,5],"from_tool_output":false,"worded_by_model":false}],"beliefs_to_update":[{"content":"`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.","confidence":0.85}],"expertise_updates":[{"agent_id":"example-model-1","domain":"bugfix","performance_delta":0.0509,"estimate":0.4405}],"future_recommendations":["Tell the agent not to pass `--no-stat` to `git`. 3 other sessions met this too."],"causes":[],"preference_signals":[],"transcript_mark":"0d3d30f433"}');
INSERT INTO "reflections" VALUES('s012','ref-b7d3a82e1d','2026-01-05 21:02:20.000000','bugfix','deep','evidence','It was requested.',NULL,NULL,'','{"reflection_id":"ref-b7d3a82e1d","task_id":"s012","session_id":"s012","timestamp":"2026-01-05T21:02:20Z","description":"Fix the rounding of cart totals","task_type":"bugfix","domain":"python","outcome":"failure","depth":"deep","analyst":"evidence","note":null,"what_worked":["After `git show --no-stat` failed, it ran `git show --no-patch` instead. (lines 3, 5)"],"what_didnt_work":["The tests failed on a missing column","The invoice PDF had empty boxes","`git show --no-stat` failed: “fatal: unrecognized argument: --no-stat” (line 3)","It changed `cart.py` and ran no test or build. (line 7)"],"key_insights":[],"patterns_identified":[{"pattern_id":"pat-79d8ac1869","title":"Calls `git` with `--no-stat`, an option that it refuses","other_sessions":3}],"learnings_extracted":[{"content":"`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.","confidence":0.85,"domain":"python","scope":"context","category":"process","path":"transcripts/s012.jsonl","lines":[3,5],"from_tool_output":false,"worded_by_model":false},{"content":"The user said: “From now on, keep commits small.”","confidence":0.75,"domain":"python","scope":"context","category":"process","path":"transcripts/s012.jsonl","lines":[8],"from_tool_output":false,"worded_by_model":false}],"beliefs_to_update":[{"content":"`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.","confidence":0.85}],"expertise_updates":[{"agent_id":"example-model-1","domain":"bugfix","performance_delta":-0.0238,"estimate":0.3095}],"future_recommendations":["Tell the agent not to pass `--no-stat` to `git`. 3 other sessions met this too.","Say in CLAUDE.md how the tests are run, and to run them before calling a change done."],"causes":[],"preference_signals":[],"transcript_mark":"87afa86261"}');
INSERT INTO "reflections" VALUES('s066','ref-9072fb8b11','2026-01-08 03:02:00.000000','bugfix','deep','evidence','It ended in failure.',NULL,NULL,'9da9346c04','{"reflection_id":"ref-9072fb8b11","task_id":"s066","session_id":"s066","timestamp":"2026-01-08T03:02:00Z","description":"Fix the rounding of cart totals","task_type":"bugfix","domain":"python","outcome":"failure","depth":"deep","analyst":"evidence","note":null,"what_worked":["After `git show --no-stat` failed, it ran `git show --no-patch` instead. (lines 3, 5)"],"what_didnt_work":["The tests failed on a missing column","`git show --no-stat` failed: “fatal: unrecognized argument: --no-stat” (line 3)","It changed `cart.py` and ran no test or build. (line 7)"],"key_insights":[],"patterns_identified":[{"pattern_id":"pat-79d8ac1869","title":"Calls `git` with `--no-stat`, an option that it refuses","other_sessions":5}],"learnings_extracted":[{"content":"`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.","confidence":0.85,"domain":"python","scope":"context","category":"process","path":"transcripts/s066.jsonl","lines":[3,5],"from_tool_output":false,"worded_by_model":false}],"beliefs_to_update":[{"content":"`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.","confidence":0.85}],"expertise_updates":[{"agent_id":"example-model-1","domain":"bugfix","performance_delta":-0.0146,"estimate":0.4514}],"future_recommendations":["Tell the agent not to pass `--no-stat` to `git`. 5 other sessions met this too.","Say in CLAUDE.md how the tests are run, and to run them before calling a change done."],"causes":[],"preference_signals":[],"transcript_mark":"b9958737d9"}');
INSERT INTO "reflections" VALUES('s039','ref-4149972231','2026-01-07 00:02:40.000000','bugfix','standard','evidence','It needed a retry after 1 error.',NULL,NULL,'282cdce903','{"reflection_id":"ref-4149972231","task_id":"s039","session_id":"s039","timestamp":"2026-01-07T00:02:40Z","description":"Fix the rounding of cart totals","task_type":"bugfix","domain":"python","outcome":"success","depth":"standard","analyst":"evidence","note":null,"what_worked":["After `git show --no-stat` failed, it ran `git show --no-patch` instead. (lines 3, 5)","`pytest` passed after its last change to the code. (line 9)"],"what_didnt_work":["`git show --no-stat` failed: “fatal: unrecognized argument: --no-stat” (line 3)"],"key_insights":[],"patterns_identified":[{"pattern_id":"pat-79d8ac1869","title":"Calls `git` with `--no-stat`, an option that it refuses","other_sessions":5}],"learnings_extracted":[{"content":"`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.","confidence":0.85,"domain":"python","scope":"context","category":"process","path":"transcripts/s039.jsonl","lines":[3,5],"from_tool_output":false,"worded_by_model":false}],"beliefs_to_update":[{"content":"`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.","confidence":0.85}],"expertise_updates":[{"agent_id":"example-model-1","domain":"bugfix","performance_delta":0.0248,"estimate":0.4541}],"future_recommendations":["Tell the agent not to pass `--no-stat` to `git`. 5 other sessions met this too."],"causes":[],"preference_signals":[],"transcript_mark":"ca2c4d3ce4"}');
CREATE TABLE rule_findings (
	finding_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	message TEXT NOT NULL, 
	instruction_id TEXT NOT NULL, 
	subject_id TEXT NOT NULL, 
	session_ids TEXT NOT NULL, 
	PRIMARY KEY (finding_id)
);
INSERT INTO "rule_findings" VALUES('conflict-04272c94d1','contradiction','“Use npm, not pnpm.” (AGENTS.md:1) says the opposite of “Use pnpm, not npm.” (CLAUDE.md:1).','rule-6e5c7fe6e8','rule-7935e29486','[]');
CREATE TABLE session_changes (
	session_id TEXT NOT NULL, 
	revision BIGINT NOT NULL, 
	PRIMARY KEY (session_id)
);
INSERT INTO "session_changes" VALUES('s000',5);
INSERT INTO "session_changes" VALUES('s003',6);
INSERT INTO "session_changes" VALUES('s006',7);
INSERT INTO "session_changes" VALUES('s015',10);
INSERT INTO "session_changes" VALUES('s018',11);
INSERT INTO "session_changes" VALUES('s021',12);
INSERT INTO "session_changes" VALUES('s024',13);
INSERT INTO "session_changes" VALUES('s027',14);
INSERT INTO "session_changes" VALUES('s030',15);
INSERT INTO "session_changes" VALUES('s033',16);
INSERT INTO "session_changes" VALUES('047d64fa-fba6-499e-b5b3-8be38f4d1082',17);
INSERT INTO "session_changes" VALUES('764199d8-d653-4220-85a7-862f29f7178c',18);
INSERT INTO "session_changes" VALUES('cmd_001',19);
INSERT INTO "session_changes" VALUES('LRN-20260105-001',20);
INSERT INTO "session_changes" VALUES('s009',21);
INSERT INTO "session_changes" VALUES('s054',30);
INSERT INTO "session_changes" VALUES('s057',31);
INSERT INTO "session_changes" VALUES('s060',32);
INSERT INTO "session_changes" VALUES('s063',33);
INSERT INTO "session_changes" VALUES('s066',34);
INSERT INTO "session_changes" VALUES('s012',35);
INSERT INTO "session_changes" VALUES('s036',36);
INSERT INTO "session_changes" VALUES('s039',37);
INSERT INTO "session_changes" VALUES('s042',38);
INSERT INTO "session_changes" VALUES('s045',39);
INSERT INTO "session_changes" VALUES('s048',40);
INSERT INTO "session_changes" VALUES('s051',41);
CREATE TABLE session_records (
	source_id BIGINT NOT NULL, 
	ordinal BIGINT NOT NULL, 
	session_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	project_root TEXT, 
	record TEXT NOT NULL, 
	PRIMARY KEY (source_id, ordinal)
);
INSERT INTO "session_records" VALUES(-631259667286377348,0,'s003','transcript','@PROJECT@','{"session_id":"s003","kind":"transcript","source":"claude-code","line":1,"timestamp":"2026-01-05T12:00:00Z","timestamp_is_file_time":false,"last_active_at":"2026-01-05T12:02:40Z","ended_at":null,"project_root":"@PROJECT@","project":null,"intent":"Do task number 3","outcome":"success","verification":"passed","verification_line":9,"activity":{"prompts":1,"tool_calls":4,"tool_errors":1,"rejections":0,"interrupts":0,"output_tokens":200,"active_minutes":2.67},"habits":{"read before editing":false,"planned first":false},"learnings":[],"failures":[{"description":"`git show --no-stat`: fatal: unrecognized argument: --no-stat","line":3,"mode":"tool_misuse","root_cause":null,"prevention":null,"from_tool_output":false,"file":null,"occurred_at":"2026-01-05T12:00:20Z","signature":"refused_option|git|--no-stat","title":"Calls `git` with `--no-stat`, an option that it refuses","advice":"Tell the agent not to pass `--no-stat` to `git`.","recovery":"ran `git show --no-patch` instead","details":[],"retries":1,"minutes":0.67}],"signals":[],"procedure":["pytest"],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":null,"time_spent_minutes":null,"task_id":null,"task_type":null,"domain":null,"inferred_domain":"python","agent_id":null,"model":"example-model-1","client_version":"2.1.0","experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-1119207830602441291,0,'s012','transcript','@PROJECT@','{"session_id":"s012","kind":"transcript","source":"claude-code","line":1,"timestamp":"2026-01-05T21:00:00Z","timestamp_is_file_time":false,"last_active_at":"2026-01-05T21:02:20Z","ended_at":null,"project_root":"@PROJECT@","project":null,"intent":"Do task number 12","outcome":"unknown","verification":"not_run","verification_line":null,"activity":{"prompts":2,"tool_calls":3,"tool_errors":1,"rejections":0,"interrupts":0,"output_tokens":150,"active_minutes":2.33},"habits":{"read before editing":false,"planned first":false},"learnings":[],"failures":[{"description":"`git show --no-stat`: fatal: unrecognized argument: --no-stat","line":3,"mode":"tool_misuse","root_cause":null,"prevention":null,"from_tool_output":false,"file":null,"occurred_at":"2026-01-05T21:00:20Z","signature":"refused_option|git|--no-stat","title":"Calls `git` with `--no-stat`, an option that it refuses","advice":"Tell the agent not to pass `--no-stat` to `git`.","recovery":"ran `git show --no-patch` instead","details":[],"retries":1,"minutes":0.67}],"signals":[{"kind":"repeated_specification","statement":"From now on, keep commits small.","line":8,"cluster":null,"topic":null,"explicit":true,"temporary":false,"contradicts":false}],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":null,"time_spent_minutes":null,"task_id":null,"task_type":null,"domain":null,"inferred_domain":"python","agent_id":null,"model":"example-model-1","client_version":"2.1.0","experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(3255669383317462674,0,'s021','transcript','@PROJECT@','{"session_id":"s021","kind":"transcript","source":"claude-code","line":1,"timestamp":"2026-01-06T06:00:00Z","timestamp_is_file_time":false,"last_active_at":"2026-01-06T06:02:40Z","ended_at":null,"project_root":"@PROJECT@","project":null,"intent":"Do task number 21","outcome":"success","verification":"passed","verification_line":9,"activity":{"prompts":1,"tool_calls":4,"tool_errors":1,"rejections":0,"interrupts":0,"output_tokens":200,"active_minutes":2.67},"habits":{"read before editing":false,"planned first":false},"learnings":[],"failures":[{"description":"`git show --no-stat`: fatal: unrecognized argument: --no-stat","line":3,"mode":"tool_misuse","root_cause":null,"prevention":null,"from_tool_output":false,"file":null,"occurred_at":"2026-01-06T06:00:20Z","signature":"refused_option|git|--no-stat","title":"Calls `git` with `--no-stat`, an option that it refuses","advice":"Tell the agent not to pass `--no-stat` to `git`.","recovery":"ran `git show --no-patch` instead","details":[],"retries":1,"minutes":0.67}],"signals":[],"procedure":["pytest"],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":null,"time_spent_minutes":null,"task_id":null,"task_type":null,"domain":null,"inferred_domain":"python","agent_id":null,"model":"example-model-1","client_version":"2.1.0","experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-3970121138853292998,0,'s030','transcript','@PROJECT@','{"session_id":"s030","kind":"transcript","source":"claude-code","line":1,"timestamp":"2026-01-06T15:00:00Z","timestamp_is_file_time":false,"last_active_at":"2026-01-06T15:02:00Z","ended_at":null,"project_root":"@PROJECT@","project":null,"intent":"Do task number 30","outcome":"unknown","verification":"not_run","verification_line":null,"activity":{"prompts":1,"tool_calls":3,"tool_errors":1,"rejections":0,"interrupts":0,"output_tokens":150,"active_minutes":2.0},"habits":{"read before editing":false,"planned first":false},"learnings":[],"failures":[{"description":"`git show --no-stat`: fatal: unrecognized argument: --no-stat","line":3,"mode":"tool_misuse","root_cause":null,"prevention":null,"from_tool_output":false,"file":null,"occurred_at":"2026-01-06T15:00:20Z","signature":"refused_option|git|--no-stat","title":"Calls `git` with `--no-stat`, an option that it refuses","advice":"Tell the agent not to pass `--no-stat` to `git`.","recovery":"ran `git show --no-patch` instead","details":[],"retries":1,"minutes":0.67}],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":null,"time_spent_minutes":null,"task_id":null,"task_type":null,"domain":null,"inferred_domain":"python","agent_id":null,"model":"example-model-1","client_version":"2.1.0","experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-7400317524546142258,0,'s000','retrospection',NULL,'{"session_id":"s000","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-05T09:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"failure","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[{"id":"learn-0","insight":"Cart totals are integer cents","category":null,"confidence":0.9,"applied":false,"scope":null,"from_tool_output":false,"line":28,"file":null}],"failures":[{"description":"The tests failed on a missing column","line":10,"mode":null,"root_cause":"The migration was not applied","prevention":"Run `make migrate` after changing a model","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null},{"description":"The browser tests could not start","line":15,"mode":null,"root_cause":"Port 8000 was in use","prevention":"Stop the dev server before `make e2e`","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null},{"description":"The invoice PDF had empty boxes","line":20,"mode":null,"root_cause":"The fonts were not installed","prevention":"Run `make fonts` before rendering a PDF","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null}],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":[],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(3238906953470292208,0,'s003','retrospection',NULL,'{"session_id":"s003","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-05T12:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"success","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[{"id":"learn-1","insight":"Refunds go through the ledger service","category":null,"confidence":0.5,"applied":false,"scope":null,"from_tool_output":false,"line":12,"file":null}],"failures":[],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":[],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-637398766713390753,0,'s006','retrospection',NULL,'{"session_id":"s006","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-05T15:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"failure","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[{"id":"learn-2","insight":"Build the storefront with webpack","category":null,"confidence":0.9,"applied":false,"scope":null,"from_tool_output":false,"line":18,"file":null}],"failures":[{"description":"The tests failed on a missing column","line":10,"mode":null,"root_cause":"The migration was not applied","prevention":"Run `make migrate` after changing a model","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null}],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":[],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-3792997463301318221,0,'s012','retrospection',NULL,'{"session_id":"s012","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-05T21:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"failure","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[{"description":"The tests failed on a missing column","line":10,"mode":null,"root_cause":"The migration was not applied","prevention":"Run `make migrate` after changing a model","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null},{"description":"The invoice PDF had empty boxes","line":15,"mode":null,"root_cause":"The fonts were not installed","prevention":"Run `make fonts` before rendering a PDF","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null}],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":["learn-0"],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-5088769574960086637,0,'s015','retrospection',NULL,'{"session_id":"s015","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-06T00:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"success","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":[],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-3715200769565291909,0,'s018','retrospection',NULL,'{"session_id":"s018","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-06T03:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"failure","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[{"description":"The tests failed on a missing column","line":10,"mode":null,"root_cause":"The migration was not applied","prevention":"Run `make migrate` after changing a model","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null},{"description":"The browser tests could not start","line":15,"mode":null,"root_cause":"Port 8000 was in use","prevention":"Stop the dev server before `make e2e`","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null}],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":[],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-4749157958642314947,0,'s021','retrospection',NULL,'{"session_id":"s021","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-06T06:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"success","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":[],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(8770055511666504303,0,'s024','retrospection',NULL,'{"session_id":"s024","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-06T09:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"failure","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[{"description":"The tests failed on a missing column","line":10,"mode":null,"root_cause":"The migration was not applied","prevention":"Run `make migrate` after changing a model","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null},{"description":"The invoice PDF had empty boxes","line":15,"mode":null,"root_cause":"The fonts were not installed","prevention":"Run `make fonts` before rendering a PDF","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null}],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":[],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(7126854561075820787,0,'s027','retrospection',NULL,'{"session_id":"s027","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-06T12:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"success","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[{"description":"The browser tests could not start","line":10,"mode":null,"root_cause":"Port 8000 was in use","prevention":"Stop the dev server before `make e2e`","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null}],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":["learn-0"],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-4228786061191574695,0,'s030','retrospection',NULL,'{"session_id":"s030","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-06T15:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"failure","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[{"description":"The tests failed on a missing column","line":10,"mode":null,"root_cause":"The migration was not applied","prevention":"Run `make migrate` after changing a model","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null}],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":[],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(8459926360254647288,0,'s033','retrospection',NULL,'{"session_id":"s033","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-06T18:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"success","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":[],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-3040778064743071957,0,'047d64fa-fba6-499e-b5b3-8be38f4d1082','trace',NULL,'{"session_id":"047d64fa-fba6-499e-b5b3-8be38f4d1082","kind":"trace","source":"tracer","line":1,"timestamp":"2026-01-05T10:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":null,"outcome":"failure","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":null,"time_spent_minutes":0.0,"task_id":"sort","task_type":null,"domain":null,"inferred_domain":null,"agent_id":null,"model":null,"client_version":null,"experiment_id":"lessons","phase":1}');
INSERT INTO "session_records" VALUES(-3040778064743071957,1,'764199d8-d653-4220-85a7-862f29f7178c','trace',NULL,'{"session_id":"764199d8-d653-4220-85a7-862f29f7178c","kind":"trace","source":"tracer","line":2,"timestamp":"2026-01-05T10:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":null,"outcome":"success","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":null,"time_spent_minutes":0.0,"task_id":"sort","task_type":null,"domain":null,"inferred_domain":null,"agent_id":null,"model":null,"client_version":null,"experiment_id":"lessons","phase":2}');
INSERT INTO "session_records" VALUES(-1378714626611923853,0,'cmd_001','crew','@PROJECT@','{"session_id":"cmd_001","kind":"crew","source":"crew","line":1,"timestamp":"2026-01-05T07:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":"@PROJECT@","project":null,"intent":"Add discount codes to the shop","outcome":"partial","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[{"description":"Task 1 (Add the codes): its status is partial","line":1,"mode":null,"root_cause":null,"prevention":null,"from_tool_output":false,"file":"results/result_1.md","occurred_at":null,"signature":"crew|abnormal status","title":"In crew runs: abnormal status","advice":"Give each task one goal and a check that tells when it is done.","recovery":null,"details":[],"retries":null,"minutes":null}],"signals":[],"procedure":[],"entry":null,"crew":{"run_id":"cmd_001","timestamp":"2026-01-05T07:00:00Z","request":"Add discount codes to the shop","report":{"status":"partial","quality":"YELLOW","completeness":60.0,"errors":[]},"is_under_way":false,"minutes":30.0,"tasks":[{"number":1,"title":"Add the codes","persona":"coder","model":"sonnet","depends_on":[],"wave":null,"line":7,"brief":{"size":64,"steps":1,"names_its_output":true,"vague_words":[]},"attempts":[{"status":"partial","model":"sonnet","started":"2026-01-05T07:10:00Z","finished":"2026-01-05T07:12:00Z","seconds":null,"retries":0,"error":null}],"result":{"status":"partial","quality":"YELLOW","completeness":60.0,"errors":[],"file":"results/result_1.md","is_finished":true}}],"notes":[]},"reflection":null,"draws":[],"learnings_applied":null,"time_spent_minutes":30.0,"task_id":null,"task_type":null,"domain":null,"inferred_domain":null,"agent_id":null,"model":null,"client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-979220794143670211,0,'LRN-20260105-001','entry','@PROJECT@','{"session_id":"LRN-20260105-001","kind":"entry","source":"learnings-folder","line":1,"timestamp":"2026-01-05T08:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":"@PROJECT@","project":null,"intent":null,"outcome":"unknown","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[],"signals":[],"procedure":[],"entry":{"kind":"learning","label":"best_practice","summary":"Tax rates are cached for an hour","details":null,"error":null,"advice":"Clear the tax cache after changing a rate","resolution":null,"status":"pending","priority":null,"area":"backend","tags":[],"pattern_key":null,"recurrences":1},"crew":null,"reflection":null,"draws":[],"learnings_applied":null,"time_spent_minutes":null,"task_id":null,"task_type":null,"domain":null,"inferred_domain":null,"agent_id":null,"model":null,"client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-4444274326457682078,0,'s039','transcript','@PROJECT@','{"session_id":"s039","kind":"transcript","source":"claude-code","line":1,"timestamp":"2026-01-07T00:00:00Z","timestamp_is_file_time":false,"last_active_at":"2026-01-07T00:02:40Z","ended_at":null,"project_root":"@PROJECT@","project":null,"intent":"Do task number 39","outcome":"success","verification":"passed","verification_line":9,"activity":{"prompts":1,"tool_calls":4,"tool_errors":1,"rejections":0,"interrupts":0,"output_tokens":200,"active_minutes":2.67},"habits":{"read before editing":false,"planned first":false},"learnings":[],"failures":[{"description":"`git show --no-stat`: fatal: unrecognized argument: --no-stat","line":3,"mode":"tool_misuse","root_cause":null,"prevention":null,"from_tool_output":false,"file":null,"occurred_at":"2026-01-07T00:00:20Z","signature":"refused_option|git|--no-stat","title":"Calls `git` with `--no-stat`, an option that it refuses","advice":"Tell the agent not to pass `--no-stat` to `git`.","recovery":"ran `git show --no-patch` instead","details":[],"retries":1,"minutes":0.67}],"signals":[],"procedure":["pytest"],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":null,"time_spent_minutes":null,"task_id":null,"task_type":null,"domain":null,"inferred_domain":"python","agent_id":null,"model":"example-model-1","client_version":"2.1.0","experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(8752984533227496531,0,'s066','transcript','@PROJECT@','{"session_id":"s066","kind":"transcript","source":"claude-code","line":1,"timestamp":"2026-01-08T03:00:00Z","timestamp_is_file_time":false,"last_active_at":"2026-01-08T03:02:00Z","ended_at":null,"project_root":"@PROJECT@","project":null,"intent":"Do task number 66","outcome":"unknown","verification":"not_run","verification_line":null,"activity":{"prompts":1,"tool_calls":3,"tool_errors":1,"rejections":0,"interrupts":0,"output_tokens":150,"active_minutes":2.0},"habits":{"read before editing":false,"planned first":false},"learnings":[],"failures":[{"description":"`git show --no-stat`: fatal: unrecognized argument: --no-stat","line":3,"mode":"tool_misuse","root_cause":null,"prevention":null,"from_tool_output":false,"file":null,"occurred_at":"2026-01-08T03:00:20Z","signature":"refused_option|git|--no-stat","title":"Calls `git` with `--no-stat`, an option that it refuses","advice":"Tell the agent not to pass `--no-stat` to `git`.","recovery":"ran `git show --no-patch` instead","details":[],"retries":1,"minutes":0.67}],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":null,"time_spent_minutes":null,"task_id":null,"task_type":null,"domain":null,"inferred_domain":"python","agent_id":null,"model":"example-model-1","client_version":"2.1.0","experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(5187092385102296246,0,'s036','retrospection',NULL,'{"session_id":"s036","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-06T21:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"failure","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[{"description":"The tests failed on a missing column","line":10,"mode":null,"root_cause":"The migration was not applied","prevention":"Run `make migrate` after changing a model","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null},{"description":"The browser tests could not start","line":15,"mode":null,"root_cause":"Port 8000 was in use","prevention":"Stop the dev server before `make e2e`","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null},{"description":"The invoice PDF had empty boxes","line":20,"mode":null,"root_cause":"The fonts were not installed","prevention":"Run `make fonts` before rendering a PDF","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null}],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":[],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(8285761415249256857,0,'s039','retrospection',NULL,'{"session_id":"s039","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-07T00:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"success","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":[],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(301432437006711989,0,'s042','retrospection',NULL,'{"session_id":"s042","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-07T03:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"failure","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[{"description":"The tests failed on a missing column","line":10,"mode":null,"root_cause":"The migration was not applied","prevention":"Run `make migrate` after changing a model","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null}],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":["learn-0"],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-2942483383098360117,0,'s045','retrospection',NULL,'{"session_id":"s045","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-07T06:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"success","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[{"description":"The browser tests could not start","line":10,"mode":null,"root_cause":"Port 8000 was in use","prevention":"Stop the dev server before `make e2e`","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null}],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":[],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-7017295727570201452,0,'s048','retrospection',NULL,'{"session_id":"s048","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-07T09:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"failure","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[{"description":"The tests failed on a missing column","line":10,"mode":null,"root_cause":"The migration was not applied","prevention":"Run `make migrate` after changing a model","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null},{"description":"The invoice PDF had empty boxes","line":15,"mode":null,"root_cause":"The fonts were not installed","prevention":"Run `make fonts` before rendering a PDF","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null}],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":[],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-3811257362479762560,0,'s051','retrospection',NULL,'{"session_id":"s051","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-07T12:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"success","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":[],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-4025288023513858130,0,'s054','retrospection',NULL,'{"session_id":"s054","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-07T15:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"failure","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[{"description":"The tests failed on a missing column","line":10,"mode":null,"root_cause":"The migration was not applied","prevention":"Run `make migrate` after changing a model","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null},{"description":"The browser tests could not start","line":15,"mode":null,"root_cause":"Port 8000 was in use","prevention":"Stop the dev server before `make e2e`","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null}],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":[],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-3170910769074306497,0,'s057','retrospection',NULL,'{"session_id":"s057","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-07T18:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"success","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":["learn-0"],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-5102401180078209130,0,'s060','retrospection',NULL,'{"session_id":"s060","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-07T21:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"failure","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[{"description":"The tests failed on a missing column","line":10,"mode":null,"root_cause":"The migration was not applied","prevention":"Run `make migrate` after changing a model","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null},{"description":"The invoice PDF had empty boxes","line":15,"mode":null,"root_cause":"The fonts were not installed","prevention":"Run `make fonts` before rendering a PDF","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null}],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":[],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-3160741669312306488,0,'s063','retrospection',NULL,'{"session_id":"s063","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-08T00:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"success","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[{"description":"The browser tests could not start","line":10,"mode":null,"root_cause":"Port 8000 was in use","prevention":"Stop the dev server before `make e2e`","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null}],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":[],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-1602864908175864479,0,'s066','retrospection',NULL,'{"session_id":"s066","kind":"retrospection","source":"retrospection","line":1,"timestamp":"2026-01-08T03:00:00Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"failure","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[{"description":"The tests failed on a missing column","line":10,"mode":null,"root_cause":"The migration was not applied","prevention":"Run `make migrate` after changing a model","from_tool_output":false,"file":null,"occurred_at":null,"signature":null,"title":null,"advice":null,"recovery":null,"details":[],"retries":null,"minutes":null}],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[],"learnings_applied":[],"time_spent_minutes":null,"task_id":null,"task_type":"bugfix","domain":null,"inferred_domain":null,"agent_id":null,"model":"example-model-1","client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(5978128364374661641,0,'s012','reflection',NULL,'{"session_id":"s012","kind":"reflection","source":"reflection","line":1,"timestamp":"2026-01-05T21:02:20Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":null,"project_root":null,"project":null,"intent":"Fix the rounding of cart totals","outcome":"failure","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":{"reflection_id":"ref-b7d3a82e1d","task_id":"s012","session_id":"s012","timestamp":"2026-01-05T21:02:20Z","description":"Fix the rounding of cart totals","task_type":"bugfix","domain":"python","outcome":"failure","depth":"deep","analyst":"evidence","note":null,"what_worked":["After `git show --no-stat` failed, it ran `git show --no-patch` instead. (lines 3, 5)"],"what_didnt_work":["The tests failed on a missing column","The invoice PDF had empty boxes","`git show --no-stat` failed: “fatal: unrecognized argument: --no-stat” (line 3)","It changed `cart.py` and ran no test or build. (line 7)"],"key_insights":[],"patterns_identified":[{"pattern_id":"pat-79d8ac1869","title":"Calls `git` with `--no-stat`, an option that it refuses","other_sessions":3}],"learnings_extracted":[{"content":"`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.","confidence":0.85,"domain":"python","scope":"context","category":"process","path":"transcripts/s012.jsonl","lines":[3,5],"from_tool_output":false,"worded_by_model":false},{"content":"The user said: “From now on, keep commits small.”","confidence":0.75,"domain":"python","scope":"context","category":"process","path":"transcripts/s012.jsonl","lines":[8],"from_tool_output":false,"worded_by_model":false}],"beliefs_to_update":[{"content":"`git show` refuses the option `--no-stat` here; it worked with `--no-patch` in its place.","confidence":0.85}],"expertise_updates":[{"agent_id":"example-model-1","domain":"bugfix","performance_delta":-0.0238,"estimate":0.3095}],"future_recommendations":["Tell the agent not to pass `--no-stat` to `git`. 3 other sessions met this too.","Say in CLAUDE.md how the tests are run, and to run them before calling a change done."],"causes":[],"preference_signals":[],"transcript_mark":"87afa86261"},"draws":[],"learnings_applied":null,"time_spent_minutes":null,"task_id":"s012","task_type":"bugfix","domain":"python","inferred_domain":null,"agent_id":null,"model":null,"client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-3294243255273901553,0,'s036','hooks',NULL,'{"session_id":"s036","kind":"hooks","source":"hooks","line":1,"timestamp":"2026-12-29T03:33:34.242000Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":"2026-12-29T03:33:34.285000Z","project_root":null,"project":null,"intent":null,"outcome":"unknown","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[{"id":"les-e6253c91b1","kind":"lesson","route":"start","at":"2026-12-29T03:33:34.242000Z","withheld":false,"probability":0.3,"holdout_rate":0.3,"is_control":false,"line":2},{"id":"les-2f8a94917a","kind":"lesson","route":"start","at":"2026-12-29T03:33:34.242000Z","withheld":false,"probability":0.3,"holdout_rate":0.3,"is_control":false,"line":3},{"id":"les-44c3a5443d","kind":"lesson","route":"start","at":"2026-12-29T03:33:34.242000Z","withheld":false,"probability":0.3,"holdout_rate":0.3,"is_control":false,"line":4}],"learnings_applied":null,"time_spent_minutes":null,"task_id":null,"task_type":null,"domain":null,"inferred_domain":null,"agent_id":null,"model":null,"client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-5177840872063465746,0,'s039','hooks',NULL,'{"session_id":"s039","kind":"hooks","source":"hooks","line":1,"timestamp":"2026-12-29T03:33:34.325000Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":"2026-12-29T03:33:34.372000Z","project_root":null,"project":null,"intent":null,"outcome":"unknown","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[{"id":"les-e6253c91b1","kind":"lesson","route":"start","at":"2026-12-29T03:33:34.325000Z","withheld":false,"probability":0.3,"holdout_rate":0.3,"is_control":false,"line":2},{"id":"les-2f8a94917a","kind":"lesson","route":"start","at":"2026-12-29T03:33:34.325000Z","withheld":false,"probability":0.3,"holdout_rate":0.3,"is_control":false,"line":3},{"id":"les-44c3a5443d","kind":"lesson","route":"start","at":"2026-12-29T03:33:34.325000Z","withheld":true,"probability":0.3,"holdout_rate":0.3,"is_control":false,"line":4}],"learnings_applied":null,"time_spent_minutes":null,"task_id":null,"task_type":null,"domain":null,"inferred_domain":null,"agent_id":null,"model":null,"client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-211119114237199165,0,'s042','hooks',NULL,'{"session_id":"s042","kind":"hooks","source":"hooks","line":1,"timestamp":"2026-12-29T03:33:34.407000Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":"2026-12-29T03:33:34.445000Z","project_root":null,"project":null,"intent":null,"outcome":"unknown","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[{"id":"les-e6253c91b1","kind":"lesson","route":"start","at":"2026-12-29T03:33:34.407000Z","withheld":false,"probability":0.3,"holdout_rate":0.3,"is_control":false,"line":2},{"id":"les-2f8a94917a","kind":"lesson","route":"start","at":"2026-12-29T03:33:34.407000Z","withheld":false,"probability":0.3,"holdout_rate":0.3,"is_control":false,"line":3},{"id":"les-44c3a5443d","kind":"lesson","route":"start","at":"2026-12-29T03:33:34.407000Z","withheld":false,"probability":0.3,"holdout_rate":0.3,"is_control":false,"line":4}],"learnings_applied":null,"time_spent_minutes":null,"task_id":null,"task_type":null,"domain":null,"inferred_domain":null,"agent_id":null,"model":null,"client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(4589450244171831680,0,'s045','hooks',NULL,'{"session_id":"s045","kind":"hooks","source":"hooks","line":1,"timestamp":"2026-12-29T03:33:34.494000Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":"2026-12-29T03:33:34.531000Z","project_root":null,"project":null,"intent":null,"outcome":"unknown","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[{"id":"les-e6253c91b1","kind":"lesson","route":"start","at":"2026-12-29T03:33:34.494000Z","withheld":false,"probability":0.3,"holdout_rate":0.3,"is_control":false,"line":2},{"id":"les-2f8a94917a","kind":"lesson","route":"start","at":"2026-12-29T03:33:34.494000Z","withheld":true,"probability":0.3,"holdout_rate":0.3,"is_control":false,"line":3},{"id":"les-44c3a5443d","kind":"lesson","route":"start","at":"2026-12-29T03:33:34.494000Z","withheld":true,"probability":0.3,"holdout_rate":0.3,"is_control":false,"line":4}],"learnings_applied":null,"time_spent_minutes":null,"task_id":null,"task_type":null,"domain":null,"inferred_domain":null,"agent_id":null,"model":null,"client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-3011951865586405394,0,'s048','hooks',NULL,'{"session_id":"s048","kind":"hooks","source":"hooks","line":1,"timestamp":"2026-12-29T03:33:34.583000Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":"2026-12-29T03:33:34.640000Z","project_root":null,"project":null,"intent":null,"outcome":"unknown","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[{"id":"les-e6253c91b1","kind":"lesson","route":"start","at":"2026-12-29T03:33:34.583000Z","withheld":false,"probability":0.3,"holdout_rate":0.3,"is_control":false,"line":2},{"id":"les-2f8a94917a","kind":"lesson","route":"start","at":"2026-12-29T03:33:34.583000Z","withheld":true,"probability":0.3,"holdout_rate":0.3,"is_control":false,"line":3},{"id":"les-44c3a5443d","kind":"lesson","route":"start","at":"2026-12-29T03:33:34.583000Z","withheld":true,"probability":0.3,"holdout_rate":0.3,"is_control":false,"line":4}],"learnings_applied":null,"time_spent_minutes":null,"task_id":null,"task_type":null,"domain":null,"inferred_domain":null,"agent_id":null,"model":null,"client_version":null,"experiment_id":null,"phase":null}');
INSERT INTO "session_records" VALUES(-8507774754932510514,0,'s051','hooks',NULL,'{"session_id":"s051","kind":"hooks","source":"hooks","line":1,"timestamp":"2026-12-29T03:33:34.690000Z","timestamp_is_file_time":false,"last_active_at":null,"ended_at":"2026-12-29T03:33:34.747000Z","project_root":null,"project":null,"intent":null,"outcome":"unknown","verification":null,"verification_line":null,"activity":null,"habits":{},"learnings":[],"failures":[],"signals":[],"procedure":[],"entry":null,"crew":null,"reflection":null,"draws":[{"id":"les-e6253c91b1","kind":"lesson","route":"start","at":"2026-12-29T03:33:34.690000Z","withheld":false,"probability":0.3,"holdout_rate":0.3,"is_control":false,"line":2},{"id":"les-2f8a94917a","kind":"lesson","route":"start","at":"2026-12-29T03:33:34.690000Z","withheld":true,"probability":0.3,"holdout_rate":0.3,"is_control":false,"line":3},{"id":"les-44c3a5443d","kind":"lesson","route":"start","at":"2026-12-29T03:33:34.690000Z","withheld":false,"probability":0.3,"holdout_rate":0.3,"is_control":false,"line":4}],"learnings_applied":null,"time_spent_minutes":null,"task_id":null,"task_type":null,"domain":null,"inferred_domain":null,"agent_id":null,"model":null,"client_version":null,"experiment_id":null,"phase":null}');
CREATE TABLE sessions (
	session_id TEXT NOT NULL, 
	source TEXT NOT NULL, 
	project TEXT NOT NULL, 
	timestamp DATETIME NOT NULL, 
	timestamp_is_file_time BOOLEAN NOT NULL, 
	has_retrospection BOOLEAN NOT NULL, 
	intent TEXT, 
	outcome TEXT NOT NULL, 
	outcome_source TEXT, 
	verification TEXT, 
	prompts BIGINT, 
	tool_calls BIGINT, 
	tool_errors BIGINT, 
	rejections BIGINT, 
	interrupts BIGINT, 
	output_tokens BIGINT, 
	active_minutes DOUBLE, 
	habits TEXT, 
	procedure TEXT, 
	learnings_applied TEXT, 
	lessons_delivered BIGINT, 
	task_id TEXT, 
	task_type TEXT, 
	domain TEXT, 
	inferred_task_type TEXT, 
	inferred_domain TEXT, 
	agent_id TEXT, 
	model TEXT, 
	client_version TEXT, 
	experiment_id TEXT, 
	phase BIGINT, 
	traced_success BOOLEAN, 
	ready_at DATETIME, 
	batch_number BIGINT, 
	position BIGINT, 
	path TEXT NOT NULL, 
	line BIGINT NOT NULL, 
	PRIMARY KEY (session_id)
);
INSERT INTO "sessions" VALUES('047d64fa-fba6-499e-b5b3-8be38f4d1082','tracer','shop','2026-01-05 10:00:00.000000',0,0,NULL,'failure','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0.0,NULL,NULL,NULL,NULL,'sort',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'lessons',1,0,NULL,1,3,'.claude/cache/experiments/traces.db',1);
INSERT INTO "sessions" VALUES('764199d8-d653-4220-85a7-862f29f7178c','tracer','shop','2026-01-05 10:00:00.000000',0,0,NULL,'success','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,0.0,NULL,NULL,NULL,NULL,'sort',NULL,NULL,NULL,NULL,NULL,NULL,NULL,'lessons',2,1,NULL,1,4,'.claude/cache/experiments/traces.db',2);
INSERT INTO "sessions" VALUES('cmd_001','crew','shop','2026-01-05 07:00:00.000000',0,0,'Add discount codes to the shop','partial','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,30.0,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'feature',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,1,1,'work/cmd_001',1);
INSERT INTO "sessions" VALUES('s000','retrospection','shop','2026-01-05 09:00:00.000000',0,1,'Fix the rounding of cart totals','failure','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'bugfix',NULL,'bugfix',NULL,NULL,'example-model-1',NULL,NULL,NULL,NULL,NULL,1,2,'.claude/cache/retrospections/s000.json',1);
INSERT INTO "sessions" VALUES('s003','retrospection+claude-code','shop','2026-01-05 12:00:00.000000',0,1,'Fix the rounding of cart totals','success','reported','passed',1,4,1,0,0,200,2.67,'{"read before editing":false,"planned first":false}','["pytest"]','[]',NULL,NULL,'bugfix',NULL,'bugfix','python',NULL,'example-model-1','2.1.0',NULL,NULL,NULL,NULL,1,5,'.claude/cache/retrospections/s003.json',1);
INSERT INTO "sessions" VALUES('s006','retrospection','shop','2026-01-05 15:00:00.000000',0,1,'Fix the rounding of cart totals','failure','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'bugfix',NULL,'bugfix',NULL,NULL,'example-model-1',NULL,NULL,NULL,NULL,NULL,2,6,'.claude/cache/retrospections/s006.json',1);
INSERT INTO "sessions" VALUES('s015','retrospection','shop','2026-01-06 00:00:00.000000',0,1,'Fix the rounding of cart totals','success','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'bugfix',NULL,'bugfix',NULL,NULL,'example-model-1',NULL,NULL,NULL,NULL,NULL,2,9,'.claude/cache/retrospections/s015.json',1);
INSERT INTO "sessions" VALUES('s018','retrospection','shop','2026-01-06 03:00:00.000000',0,1,'Fix the rounding of cart totals','failure','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'bugfix',NULL,'bugfix',NULL,NULL,'example-model-1',NULL,NULL,NULL,NULL,NULL,2,10,'.claude/cache/retrospections/s018.json',1);
INSERT INTO "sessions" VALUES('s021','retrospection+claude-code','shop','2026-01-06 06:00:00.000000',0,1,'Fix the rounding of cart totals','success','reported','passed',1,4,1,0,0,200,2.67,'{"read before editing":false,"planned first":false}','["pytest"]','[]',NULL,NULL,'bugfix',NULL,'bugfix','python',NULL,'example-model-1','2.1.0',NULL,NULL,NULL,NULL,3,11,'.claude/cache/retrospections/s021.json',1);
INSERT INTO "sessions" VALUES('s024','retrospection','shop','2026-01-06 09:00:00.000000',0,1,'Fix the rounding of cart totals','failure','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'bugfix',NULL,'bugfix',NULL,NULL,'example-model-1',NULL,NULL,NULL,NULL,NULL,3,12,'.claude/cache/retrospections/s024.json',1);
INSERT INTO "sessions" VALUES('s027','retrospection','shop','2026-01-06 12:00:00.000000',0,1,'Fix the rounding of cart totals','success','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["learn-0"]',NULL,NULL,'bugfix',NULL,'bugfix',NULL,NULL,'example-model-1',NULL,NULL,NULL,NULL,NULL,3,13,'.claude/cache/retrospections/s027.json',1);
INSERT INTO "sessions" VALUES('s030','retrospection+claude-code','shop','2026-01-06 15:00:00.000000',0,1,'Fix the rounding of cart totals','failure','reported','not_run',1,3,1,0,0,150,2.0,'{"read before editing":false,"planned first":false}',NULL,'[]',NULL,NULL,'bugfix',NULL,'bugfix','python',NULL,'example-model-1','2.1.0',NULL,NULL,NULL,NULL,3,14,'.claude/cache/retrospections/s030.json',1);
INSERT INTO "sessions" VALUES('s033','retrospection','shop','2026-01-06 18:00:00.000000',0,1,'Fix the rounding of cart totals','success','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'bugfix',NULL,'bugfix',NULL,NULL,'example-model-1',NULL,NULL,NULL,NULL,NULL,3,15,'.claude/cache/retrospections/s033.json',1);
INSERT INTO "sessions" VALUES('s012','retrospection+claude-code','shop','2026-01-05 21:00:00.000000',0,1,'Fix the rounding of cart totals','failure','reported','not_run',2,3,1,0,0,150,2.33,'{"read before editing":false,"planned first":false}',NULL,'["learn-0"]',NULL,NULL,'bugfix',NULL,'bugfix','python',NULL,'example-model-1','2.1.0',NULL,NULL,NULL,NULL,2,8,'.claude/cache/retrospections/s012.json',1);
INSERT INTO "sessions" VALUES('s036','retrospection','shop','2026-01-06 21:00:00.000000',0,1,'Fix the rounding of cart totals','failure','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]',3,NULL,'bugfix',NULL,'bugfix',NULL,NULL,'example-model-1',NULL,NULL,NULL,NULL,NULL,4,16,'.claude/cache/retrospections/s036.json',1);
INSERT INTO "sessions" VALUES('s039','retrospection+claude-code','shop','2026-01-07 00:00:00.000000',0,1,'Fix the rounding of cart totals','success','reported','passed',1,4,1,0,0,200,2.67,'{"read before editing":false,"planned first":false}','["pytest"]','[]',2,NULL,'bugfix',NULL,'bugfix','python',NULL,'example-model-1','2.1.0',NULL,NULL,NULL,NULL,4,17,'.claude/cache/retrospections/s039.json',1);
INSERT INTO "sessions" VALUES('s042','retrospection','shop','2026-01-07 03:00:00.000000',0,1,'Fix the rounding of cart totals','failure','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["learn-0"]',3,NULL,'bugfix',NULL,'bugfix',NULL,NULL,'example-model-1',NULL,NULL,NULL,NULL,NULL,4,18,'.claude/cache/retrospections/s042.json',1);
INSERT INTO "sessions" VALUES('s045','retrospection','shop','2026-01-07 06:00:00.000000',0,1,'Fix the rounding of cart totals','success','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]',1,NULL,'bugfix',NULL,'bugfix',NULL,NULL,'example-model-1',NULL,NULL,NULL,NULL,NULL,4,19,'.claude/cache/retrospections/s045.json',1);
INSERT INTO "sessions" VALUES('s048','retrospection','shop','2026-01-07 09:00:00.000000',0,1,'Fix the rounding of cart totals','failure','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]',1,NULL,'bugfix',NULL,'bugfix',NULL,NULL,'example-model-1',NULL,NULL,NULL,NULL,NULL,4,20,'.claude/cache/retrospections/s048.json',1);
INSERT INTO "sessions" VALUES('s051','retrospection','shop','2026-01-07 12:00:00.000000',0,1,'Fix the rounding of cart totals','success','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]',2,NULL,'bugfix',NULL,'bugfix',NULL,NULL,'example-model-1',NULL,NULL,NULL,NULL,NULL,5,21,'.claude/cache/retrospections/s051.json',1);
INSERT INTO "sessions" VALUES('s054','retrospection','shop','2026-01-07 15:00:00.000000',0,1,'Fix the rounding of cart totals','failure','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'bugfix',NULL,'bugfix',NULL,NULL,'example-model-1',NULL,NULL,NULL,NULL,NULL,5,22,'.claude/cache/retrospections/s054.json',1);
INSERT INTO "sessions" VALUES('s057','retrospection','shop','2026-01-07 18:00:00.000000',0,1,'Fix the rounding of cart totals','success','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'["learn-0"]',NULL,NULL,'bugfix',NULL,'bugfix',NULL,NULL,'example-model-1',NULL,NULL,NULL,NULL,NULL,5,23,'.claude/cache/retrospections/s057.json',1);
INSERT INTO "sessions" VALUES('s060','retrospection','shop','2026-01-07 21:00:00.000000',0,1,'Fix the rounding of cart totals','failure','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'bugfix',NULL,'bugfix',NULL,NULL,'example-model-1',NULL,NULL,NULL,NULL,NULL,5,24,'.claude/cache/retrospections/s060.json',1);
INSERT INTO "sessions" VALUES('s063','retrospection','shop','2026-01-08 00:00:00.000000',0,1,'Fix the rounding of cart totals','success','reported',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,'[]',NULL,NULL,'bugfix',NULL,'bugfix',NULL,NULL,'example-model-1',NULL,NULL,NULL,NULL,NULL,5,25,'.claude/cache/retrospections/s063.json',1);
INSERT INTO "sessions" VALUES('s066','retrospection+claude-code','shop','2026-01-08 03:00:00.000000',0,1,'Fix the rounding of cart totals','failure','reported','not_run',1,3,1,0,0,150,2.0,'{"read before editing":false,"planned first":false}',NULL,'[]',NULL,NULL,'bugfix',NULL,'bugfix','python',NULL,'example-model-1','2.1.0',NULL,NULL,NULL,NULL,6,26,'.claude/cache/retrospections/s066.json',1);
CREATE TABLE sources (
	source_id BIGINT NOT NULL, 
	path TEXT NOT NULL, 
	format TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	present BOOLEAN NOT NULL, 
	records BIGINT NOT NULL, 
	problem TEXT, 
	unused_reason TEXT, 
	ends_at DATETIME, 
	run_id TEXT NOT NULL, 
	PRIMARY KEY (source_id)
);
INSERT INTO "sources" VALUES(-631259667286377348,'transcripts/s003.jsonl','transcript','v7 2950:1798515203839677990:1798515203839677990',0,1,NULL,NULL,'2026-01-05 12:02:40.000000','f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(-1119207830602441291,'transcripts/s012.jsonl','transcript','v7 2512:1798515203840342243:1798515203840342243',1,1,NULL,NULL,'2026-01-05 21:02:20.000000','f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(3255669383317462674,'transcripts/s021.jsonl','transcript','v7 2951:1798515203840690291:1798515203840690291',1,1,NULL,NULL,'2026-01-06 06:02:40.000000','f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(-3970121138853292998,'transcripts/s030.jsonl','transcript','v7 2286:1798515203841024004:1798515203841024004',1,1,NULL,NULL,'2026-01-06 15:02:00.000000','f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(-342490715736396054,'.claude/cache/retrospections/broken.json','retrospection','v4 12:1798515202756985895:1798515202756985895 UTC',1,0,'line 1: not valid JSON: it ends before its brackets close',NULL,NULL,'f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(-7400317524546142258,'.claude/cache/retrospections/s000.json','retrospection','v4 923:1798515203839290559:1798515203839290559 UTC',1,1,NULL,NULL,NULL,'f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(3238906953470292208,'.claude/cache/retrospections/s003.json','retrospection','v4 380:1798515203839406624:1798515203839406624 UTC',0,1,NULL,NULL,NULL,'f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(-637398766713390753,'.claude/cache/retrospections/s006.json','retrospection','v4 569:1798515203839786400:1798515203839786400 UTC',1,1,NULL,NULL,NULL,'f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(-3792997463301318221,'.claude/cache/retrospections/s012.json','retrospection','v4 634:1798515203840189603:1798515203840189603 UTC',1,1,NULL,NULL,NULL,'f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(-5088769574960086637,'.claude/cache/retrospections/s015.json','retrospection','v4 241:1798515203840414656:1798515203840414656 UTC',1,1,NULL,NULL,NULL,'f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(-3715200769565291909,'.claude/cache/retrospections/s018.json','retrospection','v4 609:1798515203840484306:1798515203840484306 UTC',1,1,NULL,NULL,NULL,'f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(-4749157958642314947,'.claude/cache/retrospections/s021.json','retrospection','v4 241:1798515203840542754:1798515203840542754 UTC',1,1,NULL,NULL,NULL,'f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(8770055511666504303,'.claude/cache/retrospections/s024.json','retrospection','v4 617:1798515203840760826:1798515203840760826 UTC',1,1,NULL,NULL,NULL,'f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(7126854561075820787,'.claude/cache/retrospections/s027.json','retrospection','v4 435:1798515203840842287:1798515203840842287 UTC',1,1,NULL,NULL,NULL,'f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(-4228786061191574695,'.claude/cache/retrospections/s030.json','retrospection','v4 434:1798515203840897666:1798515203840897666 UTC',1,1,NULL,NULL,NULL,'f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(8459926360254647288,'.claude/cache/retrospections/s033.json','retrospection','v4 241:1798515203841092114:1798515203841092114 UTC',1,1,NULL,NULL,NULL,'f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(-3040778064743071957,'.claude/cache/experiments/traces.db','tracer','v1 20480:1798515202763694820:1798515202763694820 UTC',0,2,NULL,NULL,NULL,'f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(-1378714626611923853,'work/cmd_001','crew','v1 4096:1798515202757187463:1798515202757187463 142:1798515202757187463:1798515202757187463 42:1798515202757048969:1798515202757048969 169:1798515202757079560:1798515202757079560 261:1798515202757216658:1798515202757216658 65:1798515202757116238:1798515202757116238 118:1798515202757156602:1798515202757156602 UTC',1,1,NULL,NULL,NULL,'f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(-979220794143670211,'.learnings/LEARNINGS.md','learnings-folder','v1 218:1798515202756927947:1798515202756927947 UTC',1,1,NULL,NULL,NULL,'f533e8c1-7348-4bea-a57f-ba6fc0c19fd2');
INSERT INTO "sources" VALUES(647088097402236414,'.claude/cache/retrospections/s009.json','retrospection','v4 547:1798515203839869797:1798515203839869797 UTC',1,0,NULL,'you had its session forgotten',NULL,'31c1aee2-e898-47cf-8bfb-e47fe62381b1');
INSERT INTO "sources" VALUES(-4444274326457682078,'transcripts/s039.jsonl','transcript','v7 2951:1798515214286820654:1798515214286820654',1,1,NULL,NULL,'2026-01-07 00:02:40.000000','73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(8752984533227496531,'transcripts/s066.jsonl','transcript','v7 2286:1798515214750110186:1798515214750110186',1,1,NULL,NULL,'2026-01-08 03:02:00.000000','73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(5187092385102296246,'.claude/cache/retrospections/s036.json','retrospection','v4 792:1798515214195948470:1798515214195948470 UTC',1,1,NULL,NULL,NULL,'73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(8285761415249256857,'.claude/cache/retrospections/s039.json','retrospection','v4 241:1798515214286527302:1798515214286527302 UTC',1,1,NULL,NULL,NULL,'73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(301432437006711989,'.claude/cache/retrospections/s042.json','retrospection','v4 451:1798515214373332465:1798515214373332465 UTC',1,1,NULL,NULL,NULL,'73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(-2942483383098360117,'.claude/cache/retrospections/s045.json','retrospection','v4 418:1798515214446424544:1798515214446424544 UTC',1,1,NULL,NULL,NULL,'73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(-7017295727570201452,'.claude/cache/retrospections/s048.json','retrospection','v4 617:1798515214532839836:1798515214532839836 UTC',1,1,NULL,NULL,NULL,'73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(-3811257362479762560,'.claude/cache/retrospections/s051.json','retrospection','v4 241:1798515214641609487:1798515214641609487 UTC',1,1,NULL,NULL,NULL,'73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(-4025288023513858130,'.claude/cache/retrospections/s054.json','retrospection','v4 609:1798515214749357225:1798515214749357225 UTC',1,1,NULL,NULL,NULL,'73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(-3170910769074306497,'.claude/cache/retrospections/s057.json','retrospection','v4 258:1798515214749516975:1798515214749516975 UTC',1,1,NULL,NULL,NULL,'73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(-5102401180078209130,'.claude/cache/retrospections/s060.json','retrospection','v4 617:1798515214749631797:1798515214749631797 UTC',1,1,NULL,NULL,NULL,'73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(-3160741669312306488,'.claude/cache/retrospections/s063.json','retrospection','v4 418:1798515214749776096:1798515214749776096 UTC',1,1,NULL,NULL,NULL,'73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(-1602864908175864479,'.claude/cache/retrospections/s066.json','retrospection','v4 434:1798515214749863586:1798515214749863586 UTC',1,1,NULL,NULL,NULL,'73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(5978128364374661641,'.claude/retro/reflections/s012.json','reflection','v1 2273:1798515215862677770:1798515215863547072',1,1,NULL,NULL,NULL,'73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(-3294243255273901553,'.claude/retro/spool/s036.jsonl','spool','v1 814:1798515214280205169:1798515214280205169',1,1,NULL,NULL,NULL,'73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(-5177840872063465746,'.claude/retro/spool/s039.jsonl','spool','v1 813:1798515214368205175:1798515214368205175',1,1,NULL,NULL,NULL,'73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(-211119114237199165,'.claude/retro/spool/s042.jsonl','spool','v1 814:1798515214440205179:1798515214440205179',1,1,NULL,NULL,NULL,'73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(4589450244171831680,'.claude/retro/spool/s045.jsonl','spool','v1 812:1798515214528205184:1798515214528205184',1,1,NULL,NULL,NULL,'73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(-3011951865586405394,'.claude/retro/spool/s048.jsonl','spool','v1 811:1798515214636205190:1798515214636205190',1,1,NULL,NULL,NULL,'73a83f49-18e3-4bdb-bb29-256f13eeca16');
INSERT INTO "sources" VALUES(-8507774754932510514,'.claude/retro/spool/s051.jsonl','spool','v1 809:1798515214744205197:1798515214744205197',1,1,NULL,NULL,NULL,'73a83f49-18e3-4bdb-bb29-256f13eeca16');
CREATE TABLE success_factors (
	factor TEXT NOT NULL, 
	with_factor TEXT NOT NULL, 
	without_factor TEXT NOT NULL, 
	strength DOUBLE NOT NULL, 
	strength_low DOUBLE NOT NULL, 
	strength_high DOUBLE NOT NULL, 
	q_value DOUBLE NOT NULL, 
	is_associated BOOLEAN NOT NULL, 
	PRIMARY KEY (factor)
);
CREATE TABLE trends (
	batch_number BIGINT NOT NULL, 
	success_rate DOUBLE, 
	success TEXT NOT NULL, 
	friction TEXT NOT NULL, 
	PRIMARY KEY (batch_number)
);
INSERT INTO "trends" VALUES(1,0.4,'{"verdict":"insufficient_data","sessions":5,"overall":{"count":2,"total":5,"value":0.4,"low":0.1176,"high":0.7693},"log10_bayes_factor":null,"detectable_change":1.0,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":2,"also_changed":[]}','{"verdict":"insufficient_data","sessions":1,"overall":{"count":1,"total":5,"value":0.2,"low":0.0362,"high":0.6245},"log10_bayes_factor":null,"detectable_change":null,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":1,"also_changed":[]}');
INSERT INTO "trends" VALUES(2,0.25,'{"verdict":"insufficient_data","sessions":9,"overall":{"count":3,"total":9,"value":0.3333,"low":0.1206,"high":0.6458},"log10_bayes_factor":null,"detectable_change":1.0,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":2,"also_changed":[]}','{"verdict":"insufficient_data","sessions":2,"overall":{"count":2,"total":10,"value":0.2,"low":0.0567,"high":0.5098},"log10_bayes_factor":null,"detectable_change":null,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":1,"also_changed":[]}');
INSERT INTO "trends" VALUES(3,0.6,'{"verdict":"insufficient_data","sessions":14,"overall":{"count":6,"total":14,"value":0.4286,"low":0.2138,"high":0.6741},"log10_bayes_factor":null,"detectable_change":1.0,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":2,"also_changed":[]}','{"verdict":"insufficient_data","sessions":4,"overall":{"count":4,"total":19,"value":0.2105,"low":0.0851,"high":0.4333},"log10_bayes_factor":null,"detectable_change":0.081,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":1,"also_changed":[]}');
INSERT INTO "trends" VALUES(4,0.4,'{"verdict":"insufficient_data","sessions":19,"overall":{"count":8,"total":19,"value":0.4211,"low":0.2314,"high":0.6372},"log10_bayes_factor":null,"detectable_change":0.933,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":2,"also_changed":[]}','{"verdict":"insufficient_data","sessions":5,"overall":{"count":5,"total":24,"value":0.2083,"low":0.0924,"high":0.4047},"log10_bayes_factor":null,"detectable_change":0.066,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":1,"also_changed":[]}');
INSERT INTO "trends" VALUES(5,0.6,'{"verdict":"stable","sessions":24,"overall":{"count":11,"total":24,"value":0.4583,"low":0.2789,"high":0.6493},"log10_bayes_factor":-0.16,"detectable_change":0.835,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":2,"also_changed":[]}','{"verdict":"insufficient_data","sessions":5,"overall":{"count":5,"total":24,"value":0.2083,"low":0.0924,"high":0.4047},"log10_bayes_factor":null,"detectable_change":0.066,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":1,"also_changed":[]}');
INSERT INTO "trends" VALUES(6,0.0,'{"verdict":"stable","sessions":25,"overall":{"count":11,"total":25,"value":0.44,"low":0.2667,"high":0.6293},"log10_bayes_factor":-0.21,"detectable_change":0.816,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":2,"also_changed":[]}','{"verdict":"insufficient_data","sessions":6,"overall":{"count":6,"total":28,"value":0.2143,"low":0.1021,"high":0.3954},"log10_bayes_factor":null,"detectable_change":0.074,"change_index":null,"before":null,"after":null,"changed_at":null,"strata":1,"also_changed":[]}');
CREATE INDEX ix_sessions_experiment_id ON sessions (experiment_id);
CREATE INDEX ix_sessions_batch_number ON sessions (batch_number);
CREATE INDEX ix_sessions_position ON sessions (position);
CREATE INDEX ix_sessions_timestamp ON sessions (timestamp);
CREATE INDEX ix_learnings_own_lesson_id ON learnings (own_lesson_id);
CREATE INDEX ix_learnings_id ON learnings (id);
CREATE INDEX ix_learnings_session_id ON learnings (session_id);
CREATE INDEX ix_failures_joined_pattern_id ON failures (joined_pattern_id);
CREATE INDEX ix_failures_position ON failures (position);
CREATE INDEX ix_failures_pattern_id ON failures (pattern_id);
CREATE INDEX ix_failures_own_pattern_id ON failures (own_pattern_id);
CREATE INDEX ix_failures_session_id ON failures (session_id);
CREATE INDEX ix_batch_plan_timestamp ON batch_plan (timestamp);
CREATE INDEX ix_batch_plan_last_position ON batch_plan (last_position);
CREATE INDEX ix_reflections_reflection_id ON reflections (reflection_id);
CREATE INDEX ix_reflections_timestamp ON reflections (timestamp);
CREATE INDEX ix_reflections_ask_again_at ON reflections (ask_again_at);
CREATE INDEX ix_citations_batch_number ON citations (batch_number);
CREATE INDEX ix_citations_learning_key ON citations (learning_key);
CREATE INDEX ix_patterns_session_count ON patterns (session_count);
CREATE INDEX ix_patterns_last_position ON patterns (last_position);
CREATE INDEX ix_pattern_merges_batch_number ON pattern_merges (batch_number);
CREATE INDEX ix_recurring_issues_subject ON recurring_issues (subject);
CREATE INDEX ix_alerts_batch_number ON alerts (batch_number);
CREATE INDEX ix_lessons_stale ON lessons (stale);
CREATE INDEX ix_lessons_held ON lessons (held);
CREATE INDEX ix_lessons_scope ON lessons (scope);
CREATE INDEX ix_lessons_last_used_at ON lessons (last_used_at);
CREATE INDEX ix_lessons_last_position ON lessons (last_position);
CREATE INDEX ix_lessons_state ON lessons (state);
CREATE INDEX ix_lessons_decided_as ON lessons (decided_as);
CREATE INDEX ix_lessons_verdict ON lessons (verdict);
CREATE INDEX ix_lesson_sources_number ON lesson_sources (number);
CREATE INDEX ix_lesson_sources_batch_number ON lesson_sources (batch_number);
CREATE INDEX ix_lesson_sources_opposes ON lesson_sources (opposes);
CREATE INDEX ix_lesson_sources_lesson_id ON lesson_sources (lesson_id);
CREATE INDEX ix_lesson_sources_session_id ON lesson_sources (session_id);
CREATE INDEX ix_lesson_sources_own_lesson_id ON lesson_sources (own_lesson_id);
CREATE INDEX ix_deliveries_drawn_at ON deliveries (drawn_at);
CREATE INDEX ix_deliveries_item_id ON deliveries (item_id);
CREATE INDEX ix_preference_signals_session_id ON preference_signals (session_id);
CREATE INDEX ix_preference_signals_preference ON preference_signals (preference);
CREATE INDEX ix_proposals_state ON proposals (state);
CREATE INDEX ix_journal_proposal_id ON journal (proposal_id);
CREATE INDEX ix_sources_problem ON sources (problem);
CREATE INDEX ix_sources_unused_reason ON sources (unused_reason);
CREATE INDEX ix_session_records_kind ON session_records (kind);
CREATE INDEX ix_session_records_project_root ON session_records (project_root);
CREATE INDEX ix_session_records_session_id ON session_records (session_id);
CREATE INDEX ix_message_owners_source_id ON message_owners (source_id);
CREATE INDEX ix_session_changes_revision ON session_changes (revision);
COMMIT;
