"""Stock wording that a draft and a reference share. A language model wrote and labelled it.

The examples at even indices chose the thresholds, and those at odd indices were held out.
"""

# ruff: noqa: E501

BOILERPLATE = [
    "The study protocol was approved by the Institutional Review Board of Example University, and all participants gave written informed consent before taking part.",
    "Ethical approval was granted by the faculty research ethics committee, and the work was carried out in line with the principles of the Declaration of Helsinki.",
    "Participants were told that they could withdraw from the study at any time without giving a reason, and that their answers would be kept strictly confidential.",
    "Taking part was voluntary, no incentives were offered, and all responses were anonymised before analysis to protect the identity of the respondents.",
    "Continuous variables are expressed as mean ± standard deviation and were compared using Student's t-test; categorical variables were compared using the chi-square test or Fisher's exact test.",
    "All analyses were performed using IBM SPSS Statistics version 26.0 (IBM Corp., Armonk, NY, USA). A two-tailed p value below 0.05 was taken to indicate statistical significance.",
    "The authors declare that they have no known competing financial interests or personal relationships that could have appeared to influence the work reported in this paper.",
    "The datasets used and analysed during the current study are available from the corresponding author on reasonable request. No external funding was received for this work.",
    "All reagents were obtained from commercial suppliers and used without further purification. Each experiment was repeated at least three times, and representative results are shown.",
    "Mice were housed in a temperature-controlled room under a 12-hour light/dark cycle, with food and water available ad libitum.",
    "I declare that this essay is my own work, that it has not been submitted for assessment elsewhere, and that all sources have been acknowledged in the text and the bibliography.",
    "I confirm that this assignment is entirely my own work and that I understand the University's regulations concerning plagiarism and academic misconduct.",
    "Interviews were audio-recorded with the permission of the participants, transcribed verbatim and analysed thematically. Pseudonyms are used throughout to preserve anonymity.",
    "Each item was rated on a five-point Likert scale ranging from 1 (strongly disagree) to 5 (strongly agree), with higher scores indicating stronger agreement.",
    "The remainder of this paper is organized as follows. Section 2 reviews the related literature, Section 3 describes the data and methods, Section 4 presents the results, and Section 5 concludes.",
    "These findings should be interpreted with caution because of the small sample size, and further research with larger and more representative samples is needed to confirm them.",
    "I would like to express my sincere gratitude to my supervisor for her invaluable guidance, patience and encouragement throughout the course of this project.",
    "This article is distributed under the terms of the Creative Commons Attribution 4.0 International License, which permits unrestricted use, distribution and reproduction in any medium.",
    "Normality was assessed with the Shapiro-Wilk test. Groups were compared by one-way analysis of variance followed by Tukey's post hoc test. Error bars show the standard error of the mean. Differences were considered significant at p < 0.05. Written informed consent was obtained from every participant.",
    "Two reviewers independently screened the titles and abstracts for eligibility, and any disagreement was settled through discussion with a third reviewer.",
    "Hiermit versichere ich, dass ich die vorliegende Arbeit selbstständig verfasst und keine anderen als die angegebenen Quellen und Hilfsmittel verwendet habe.",
    "Todos los participantes firmaron el consentimiento informado y el estudio fue aprobado por el comité de ética de la universidad.",
]

NAMES = [
    "the International Convention on the Protection of the Rights of All Migrant Workers and Members of Their Families",
    "the Convention on International Trade in Endangered Species of Wild Fauna and Flora of 1973",
    "the Comprehensive Environmental Response, Compensation, and Liability Act of 1980 and the Resource Conservation and Recovery Act",
    "the United Nations Relief and Works Agency for Palestine Refugees in the Near East (UNRWA)",
    "the Protocol to Prevent, Suppress and Punish Trafficking in Persons, Especially Women and Children, supplementing the United Nations Convention against Transnational Organized Crime",
    "the National Commission for the Protection of Human Subjects of Biomedical and Behavioral Research and the Department of Health, Education, and Welfare",
    "the Joint Standing Committee on Foreign Affairs, Defence and Trade of the Parliament of the Commonwealth of Australia",
    "the Basel Convention on the Control of Transboundary Movements of Hazardous Wastes and Their Disposal",
    "Regulation (EU) 2016/679 of the European Parliament and of the Council of 27 April 2016 on the protection of natural persons with regard to the processing of personal data",
    "the Uniting and Strengthening America by Providing Appropriate Tools Required to Intercept and Obstruct Terrorism Act of 2001",
]

TITLES = [
    "Ropes, ladders and ledgers: seasonal migration among the slate quarrymen of the western valleys between 1820 and 1914",
    "Effects of intermittent shade on tuber yield, starch content and late blight severity in upland potato cultivars: a randomised field trial",
    "Why do night nurses stay? Loyalty, debt and friendship on the geriatric wards of three provincial teaching hospitals",
    "Toward a Grammar of Silence: Pauses, Hesitations and Refusals in the Courtroom Testimony of Bilingual Witnesses",
    "A lock-free queue with bounded memory overhead for heterogeneous processors under weak consistency guarantees and frequent preemption",
    "The lighthouse keeper's daughter and other myths of coastal rescue in Victorian ballads, sermons and illustrated newspapers",
]

# Each citation in a note's style, and the same work as the reference cites it.
CITATIONS = [
    (
        "Ada Ames, “{}”, Journal of Example Studies 14, no. 2 (2009): 101–130.",
        "References\n\nAmes, A. (2009). {}. Journal of Example Studies, 14(2), 101–130.",
    ),
    (
        "See B. Bell, {} (Exampletown: Example University Press, 2015), 44–46.",
        "Bibliography\n\nBell, Bo. {}. Exampletown: Example University Press, 2015.",
    ),
    (
        "C Cole, ‘{}’ (2012) 75 Example Law Review 310, 315.",
        "3. C Cole, ‘{}’ (2012) 75 Example Law Review 310.",
    ),
    (
        "Dunn D, Ames A, Bell B. {}. Ex J Med. 2018;33(4):210-8.",
        "References\n\n1. Dunn D, Ames A, Bell B. {}. Ex J Med. 2018;33(4):210-8.",
    ),
    (
        "For a different view, see Eve Eads and Bo Bell, “{},” in Essays on Examples, ed. Cy Cole (London: Example House, 2004), 12.",
        "Notes\n\n7. Eve Eads and Bo Bell, “{},” in Essays on Examples, ed. Cy Cole (London: Example House, 2004), 9–31.",
    ),
    (
        "Fay Ford, “{},” Example Times, March 3, 2020, https://example.org/ford.",
        "12 Fay Ford, “{},” Example Times, March 3, 2020, https://example.org/ford.",
    ),
]

UNSPACED_PHRASES = [
    "中华人民共和国未成年人保护法",
    "中华人民共和国消费者权益保护法实施条例",
    "联合国教育科学及文化组织世界遗产委员会",
    "国家市场监督管理总局和国家卫生健康委员会",
    "随着社会经济的不断发展和人民生活水平的日益提高",
    "在日常生活中发挥着越来越重要的作用",
    "《关于进一步减轻义务教育阶段学生作业负担和校外培训负担的意见》",
    "千里之行始于足下，不积跬步无以至千里",
    "中華人民共和國香港特別行政區基本法",
    "本研究经医院伦理委员会批准，所有患者均签署知情同意书",
    "廃棄物の処理及び清掃に関する法律",
    "感染症の予防及び感染症の患者に対する医療に関する法律",
    "国立研究開発法人宇宙航空研究開発機構",
    "独立行政法人日本学生支援機構",
    "重要な役割を果たしていると言っても過言ではない",
    "本研究は倫理委員会の承認を得て実施し、対象者には文書で説明して同意を得た",
]

ANSWER_SCALES = [
    ["Yes", "No"],
    ["Yes", "No", "Don't know"],
    ["Strongly agree", "Agree", "Neither agree nor disagree", "Disagree", "Strongly disagree"],
    ["Never", "Rarely", "Sometimes", "Often", "Always"],
    ["1", "2", "3", "4", "5"],
    ["Very satisfied", "Satisfied", "Neutral", "Dissatisfied", "Very dissatisfied"],
    ["trifft zu", "trifft eher zu", "trifft eher nicht zu", "trifft nicht zu"],
    ["非常同意", "同意", "一般", "不同意", "非常不同意"],
]
